#include "support/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mixden::test {

::testing::AssertionResult contains(std::string_view text, std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases) {
    if (text.find(phrase) == std::string_view::npos)
      return ::testing::AssertionFailure() << "\"" << phrase << "\" is not in: " << text;
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult all_near(const std::vector<double>& actual, const std::vector<double>& expected,
                                    double tolerance) {
  if (actual.size() != expected.size())
    return ::testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double a = actual[i];
    const double e = expected[i];
    const bool near = std::isfinite(e) ? std::abs(a - e) <= tolerance * std::max(1.0, std::abs(e))
                                       : a == e || (std::isnan(a) && std::isnan(e));
    if (!near)
      return ::testing::AssertionFailure() << fmt::format("value {} is {}, not {} within {}", i, a, e, tolerance);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace mixden::test

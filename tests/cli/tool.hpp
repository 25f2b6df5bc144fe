#pragma once

#include "core/json.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace mixden::test {

using Words = std::vector<std::string>;
using detail::Json;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Outcome succeed(const Words& arguments, const std::string& input = {}) {
  Outcome outcome = run_mixden(arguments, input);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome;
}

inline std::string output_of(const Words& arguments, const std::string& input = {}) {
  return succeed(arguments, input).out;
}

/// It exits with this status, prints no result, and has every phrase in its message.
inline ::testing::AssertionResult fails(int status, const Words& arguments,
                                        std::initializer_list<std::string_view> phrases) {
  const Outcome outcome = run_mixden(arguments);
  if (outcome.status != status || !outcome.out.empty())
    return ::testing::AssertionFailure() << "status " << outcome.status << ": " << outcome.out << outcome.err;
  return contains(outcome.err, phrases);
}

}  // namespace mixden::test

#include "estimator/target_bounds.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace mixden::detail {

std::vector<Interval> bounds_of(const EstimatorOptions& options) {
  const std::vector<std::string>& targets = options.targets;
  std::vector<Interval> all(targets.size(), {-INFINITY, INFINITY});
  if (!options.bounds.empty() && !options.exposure.empty())
    fail<ArgumentError>("a target that grows with an exposure can have no bounds");
  for (const std::string& text : options.bounds) {
    const std::size_t equals = text.rfind('=');
    const std::size_t colon = text.find(':', equals);
    const auto end = [&](std::size_t first, std::size_t count, double otherwise) {
      const std::string_view digits = trimmed(std::string_view(text).substr(first, count));
      return digits.empty() ? otherwise : parse_number(digits, '.').value_or(NAN);
    };
    const Interval bounds = colon == std::string::npos ? Interval{NAN, NAN}
                                                       : Interval{end(equals + 1, colon - equals - 1, -INFINITY),
                                                                  end(colon + 1, text.size(), INFINITY)};
    if (!(bounds.low < bounds.high)) {
      fail<ArgumentError>("the bounds \"{}\" must be as in y=0:1 or y=0:, with the low end below the high one",
                          printable(text));
    }
    const std::string name = text.substr(0, equals);
    auto target = std::ranges::find(targets, name);
    if (target == targets.end()) target = std::ranges::find(targets, name_key(name), name_key);
    if (target == targets.end())
      fail<ArgumentError>("\"{}\" has bounds, but is not a target{}", printable(name), suggestion(name, targets));
    if (is_bounded(std::exchange(all[target - targets.begin()], bounds)))
      fail<ArgumentError>("\"{}\" has bounds twice", printable(name));
  }
  return all;
}

}  // namespace mixden::detail

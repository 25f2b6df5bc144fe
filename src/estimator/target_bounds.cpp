#include "estimator/target_bounds.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "estimator/options.hpp"
#include "mixden/combinators.hpp"
#include "mixden/families.hpp"
#include "mixden/operations.hpp"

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
    const std::optional<int> target = find_target(options, name);
    if (!target)
      fail<ArgumentError>("\"{}\" has bounds, but is not a target{}", printable(name), suggestion(name, targets));
    if (is_bounded(std::exchange(all[*target], bounds)))
      fail<ArgumentError>("\"{}\" has bounds twice", printable(name));
  }
  return all;
}

Distribution weighted_by_share_within(const std::vector<Interval>& bounds, const Scaling& units,
                                      const Distribution& mixture) {
  const auto standardised = [&](double Interval::* end) {
    std::vector<double> ends(bounds.size());
    for (std::size_t k = 0; k < ends.size(); ++k) ends[k] = (bounds[k].*end - units.mean[k]) / units.stddev[k];
    return Tensor::shared({static_cast<int>(ends.size())}, ends);
  };
  const Distribution& components = mixture.parts()[1];
  // A logistic curve is near enough to the normal cdf, and its gradient stays bounded far outside.
  const Tensor centre = components.mean();
  const Tensor width = components.stddev() / 1.7;
  const Tensor lost = softplus(maximum(standardised(&Interval::low) - centre, -1e6) / width) +
                      softplus(maximum(centre - standardised(&Interval::high), -1e6) / width);
  return MixtureSameFamily(Categorical::from_logits(mixture.parts()[0].parameter("logits") - sum(lost)), components);
}

}  // namespace mixden::detail

#include "estimator/scale_floor.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"
#include "distributions/impl.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t rows_seen_for_warnings = 4096;

/// The least width, in any row, of a component whose weight is above 1%.
double least_scale(const Distribution& marginal) {
  const auto& parts = marginal.parts();
  if (marginal.kind() == "affine") return least_scale(parts[0]) * marginal.parameter("scale").at(0);
  double least = INFINITY;
  for (std::size_t k = 1; marginal.kind() == "mixture" && k < parts.size(); ++k)
    least = std::min(least, least_scale(parts[k]));
  if (marginal.kind() != "mixture_same_family") return least;
  const Tensor width = parts[1].impl().width();
  if (!width.defined()) return least;
  const Tensor weights = softmax(parts[0].parameter("logits"));
  return std::ranges::min(where(weights > 0.01, width, INFINITY).values());
}

/// The share of the values that are the most common one.
double tied_share(const std::vector<double>& values) {
  std::unordered_map<double, std::size_t> counts;
  std::size_t most = 0;
  for (const double value : values) most = std::max(most, ++counts[value]);
  return static_cast<double>(most) / static_cast<double>(values.size());
}

}  // namespace

double scale_floor(const std::vector<double>& values, double deviation, bool is_logarithmic) {
  if (values.empty()) return 1e-3 * deviation;
  const std::size_t count = values.size();
  // Outliers swell the deviation, so the one that the quartiles imply is used if it is less, down to a limit that
  // float32 can resolve.
  const double quartiles = (values[count * 3 / 4] - values[count / 4]) / 1.35;
  const double usual = quartiles > 0 ? std::clamp(quartiles, deviation / 100, deviation) : deviation;
  const double least = 1e-3 * (is_logarithmic && values[0] > 0 ? std::min(usual, values[0]) : usual);

  std::vector<double> gaps;
  for (std::size_t k = 1; k < count; ++k) {
    if (values[k] - values[k - 1] > 1e-9 * deviation) gaps.push_back(values[k] - values[k - 1]);
  }
  if (gaps.empty() || gaps.size() + 1 == count) return least;
  // Ties show that values were rounded, and the small gaps to what. A normal 0.4 steps wide peaks at 1 / step, so
  // from there on a spike on a tie cannot claim more than all of the probability.
  std::ranges::sort(gaps);
  return std::max(least, 0.4 * gaps[gaps.size() / 10]);
}

std::vector<std::string> floor_warnings(const Model& model, const Examples& examples,
                                        const std::vector<std::string>& targets) {
  const Distribution prediction =
      model.predict(Rows(examples.x).subrows(0, std::min(examples.rows(), rows_seen_for_warnings)));
  if (is_answered_from_draws(prediction)) return {};
  std::vector<std::string> warnings;
  for (int k = 0; k < examples.targets; ++k) {
    std::vector<double> values = examples.observed(k);
    // Ties do no harm where they have a mass of their own.
    if (values.empty() || prediction.impl().measure(k) != Measure::density) continue;
    std::ranges::sort(values);
    const double floor = scale_floor(values, Scaling::of(values).stddev[0]);
    const double scale = least_scale(prediction.marginal(k));
    const double tied = tied_share(values);
    const bool has_reached = scale < 2 * floor;
    // Training may stop while a component is still shrinking onto tied values.
    const bool is_shrinking = scale < (tied == 1 ? INFINITY : 0.03 * Scaling::of(values).stddev[0]);
    // Without many ties, a narrow component only means that the features tell much.
    if (tied <= 0.05 || tied * static_cast<double>(values.size()) < 2.5 || !(has_reached || is_shrinking)) continue;
    warnings.push_back(fmt::format(
        "a component of \"{}\" {} the scale floor of {:.2g}, and {:.0f}% of the values are one number; with "
        "ties, the log-likelihood reflects the floor and not the fit",
        printable(targets[k]), has_reached ? "reached" : "was shrinking towards", floor, 100 * tied));
  }
  return warnings;
}

}  // namespace mixden::detail

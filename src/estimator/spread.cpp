#include "estimator/spread.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/text.hpp"
#include "distributions/registry.hpp"

namespace mixden::detail {
namespace {

/// From 0.5 to 4. The nearest to 1 come first, so that they win a tie.
const std::vector<double> factors{1, 1.1, 0.9, 1.2, 0.8, 1.35, 0.7, 1.5, 0.6, 1.7, 0.5, 2, 2.3, 2.7, 3.3, 4};

constexpr std::size_t rows_seen_for_warnings = 4096;

Tensor diagonal(const std::vector<double>& values) {
  const int size = static_cast<int>(values.size());
  std::vector<double> entries(size * size);
  for (int k = 0; k < size; ++k) entries[k * size + k] = values[k];
  return Tensor::shared({size, size}, entries);
}

/// A concentration c gives a variance of about `unit`² / c.
Tensor loosened(const Tensor& concentration, const Tensor& factor, const Tensor& floor_over_unit) {
  return concentration / (square(factor) + concentration * square(minimum(floor_over_unit, 1.0)));
}

Distribution spread_out(const Distribution& distribution, const Tensor& factor, const std::vector<double>& floors) {
  Spec spec = distribution.impl().spec();
  for (Distribution& part : spec.parts) part = spread_out(part, factor, floors);
  auto& p = spec.parameters;
  const Tensor floor =
      floors.size() == 1 ? Tensor(floors[0]) : Tensor::shared({static_cast<int>(floors.size())}, floors);
  if (spec.kind == "gamma") {
    const Tensor inverse_mean = p["rate"] / p["concentration"];
    p["concentration"] = loosened(p["concentration"], factor, floor * inverse_mean);
    p["rate"] = p["concentration"] * inverse_mean;
  } else if (spec.kind == "beta") {
    const Tensor total = p["alpha"] + p["beta"];
    const Tensor change = loosened(total, factor, floor * total / sqrt(p["alpha"] * p["beta"])) / total;
    for (auto& [name, value] : p) value = value * change;
  } else if (spec.kind == "weibull") {
    p["concentration"] = 1.0 / (factor / p["concentration"] + minimum(floor / p["scale"], 1.0));
  } else if (spec.kind == "log_normal") {
    p["scale"] = factor * p["scale"] + exp(minimum(std::log(floors[0]) - p["loc"], 0.0)) + 1e-4;
  } else if (spec.kind == "von_mises") {
    p["concentration"] = loosened(p["concentration"], factor, floor);
  } else {
    for (auto& [name, value] : p) {
      if (name == "scale" || name == "scale_diag") value = factor * value + floor;
      if (name == "scale_tril") value = factor * value + diagonal(floors);
      if (name == "scale_factor") value = factor * value;
      if (name == "dispersion" || name == "concentration") value = value / square(factor);
      if (name == "logits" && spec.kind != "binomial") value = value / factor;
    }
  }
  return make_distribution(std::move(spec));
}

/// The least scale of a component that matters, in any row.
double least_scale(const Distribution& marginal) {
  const auto& parts = marginal.parts();
  if (marginal.kind() == "affine") return least_scale(parts[0]) * marginal.parameter("scale").at(0);
  double least = INFINITY;
  for (std::size_t k = 1; marginal.kind() == "mixture" && k < parts.size(); ++k)
    least = std::min(least, least_scale(parts[k]));
  if (marginal.kind() != "mixture_same_family") return least;
  const auto& parameters = parts[1].impl().spec().parameters;
  if (!parameters.contains("loc") || !parameters.contains("scale") || parts[1].kind() == "log_normal") return least;
  const Tensor weights = softmax(parts[0].parameter("logits"));
  return std::ranges::min(where(weights > 0.01, parts[1].parameter("scale"), INFINITY).values());
}

/// The share of the values that are the most common one.
double tied_share(const std::vector<double>& values) {
  std::unordered_map<double, std::size_t> counts;
  std::size_t most = 0;
  for (const double value : values) most = std::max(most, ++counts[value]);
  return static_cast<double>(most) / static_cast<double>(values.size());
}

}  // namespace

double scale_floor(std::vector<double> values) {
  if (values.empty()) return 1e-3;
  const double deviation = Scaling::of(values).deviation[0];
  std::ranges::sort(values);
  const std::size_t count = values.size();
  // Outliers swell the deviation, so the quartiles' counts if it is less. Float32 sets a limit to that.
  const double quartiles = (values[count * 3 / 4] - values[count / 4]) / 1.35;
  const double least = 1e-3 * (quartiles > 0 ? std::clamp(quartiles, deviation / 100, deviation) : deviation);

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

Head with_spread(const Head& head, const Tensor& widening, const std::vector<double>& floors) {
  Head result = head;
  result.build = [=](const Tensor& outputs) { return spread_out(head.build(outputs), widening, floors); };
  return result;
}

void set_widening(const Model& model, double factor) {
  for (auto [path, parameter] : model.parameters()) {
    if (path.ends_with(widening_name)) parameter.assign({factor});
  }
}

WideningScores::WideningScores() : losses_(factors.size()) {}

WideningScores::WideningScores(const Model& model, const Examples& held_out) {
  for (const double factor : factors) {
    set_widening(model, factor);
    losses_.push_back(held_out.losses(model));
  }
}

void WideningScores::append(const WideningScores& more) {
  for (std::size_t k = 0; k < factors.size(); ++k)
    losses_[k].insert(losses_[k].end(), more.losses_[k].begin(), more.losses_[k].end());
}

WideningScores::Best WideningScores::best() const {
  const auto total = [](const std::vector<double>& losses) {
    return std::accumulate(losses.begin(), losses.end(), 0.0);
  };
  const auto least = std::ranges::min_element(losses_, {}, total);
  return {factors[least - losses_.begin()], total(*least) / static_cast<double>(least->size()), *least};
}

double WideningScores::clearly_best() const {
  const Best lowest = best();
  if (lowest.factor == 1 || lowest.losses.size() < 2) return 1;
  std::vector<double> gains(lowest.losses.size());
  std::ranges::transform(losses_[0], lowest.losses, gains.begin(), std::minus());
  if (!std::ranges::all_of(gains, [](double gain) { return std::isfinite(gain); })) return lowest.factor;
  const Scaling gain = Scaling::of(gains);
  return gain.mean[0] > 2 * gain.deviation[0] / std::sqrt(gains.size() - 1) ? lowest.factor : 1;
}

std::vector<std::string> floor_warnings(const Model& model, const Examples& examples,
                                        const std::vector<std::string>& targets) {
  const Distribution prediction =
      model.predict(Rows(examples.x).slice(0, std::min(examples.rows(), rows_seen_for_warnings)));
  std::vector<std::string> warnings;
  for (int k = 0; k < examples.targets; ++k) {
    const std::vector<double> values = examples.observed(k);
    if (values.empty()) continue;
    const double floor = scale_floor(values);
    const double scale = least_scale(prediction.marginal(k));
    const double tied = tied_share(values);
    const bool has_reached = scale < 2 * floor;
    // Training may stop while a component is still shrinking onto tied values.
    const bool is_shrinking = scale < (tied == 1 ? INFINITY : 0.03 * Scaling::of(values).deviation[0]);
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

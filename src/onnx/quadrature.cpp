#include "onnx/quadrature.hpp"

#include <numbers>

#include "distributions/structure.hpp"
#include "graph/node.hpp"

namespace mixden::detail::onnx {
namespace {

using std::numbers::pi;

/// A quadrature rule. The points lie along the first axis, and the batch along the others.
struct Rule {
  Tensor points;
  Tensor log_weights;
};

Tensor along_first_axis(const std::vector<double>& values, const Distribution& family) {
  return Tensor::shared(join({static_cast<int>(values.size())}, Shape(family.batch_shape().size(), 1)), values);
}

Rule combined(const std::vector<Rule>& rules) {
  Tensors points;
  Tensors log_weights;
  for (const Rule& rule : rules) {
    points.push_back(rule.points);
    log_weights.push_back(rule.log_weights);
  }
  return {concatenate(points, 0), concatenate(log_weights, 0)};
}

Tensor is_finite(const Tensor& x) { return abs(x) < INFINITY; }

Tensor parameter_or(const Distribution& family, const std::string& name, const Tensor& otherwise) {
  return family.impl().spec().parameters.contains(name) ? family.parameter(name) : otherwise;
}

/// A double exponential rule (Takahasi and Mori, 1974) on each side of the family's centre. Its points crowd towards
/// the centre and the ends, so a kink, a pole at an end and a heavy tail do it no harm.
Rule integral(const Distribution& family, const Tensor& low, const Tensor& high) {
  constexpr double step = 0.08;
  std::vector<double> distances;
  std::vector<double> slopes;
  // From 10⁻¹⁰ of the family's spread to 10⁸⁵ times it.
  for (int k = -42; k <= 69; ++k) {
    distances.push_back(std::exp(pi / 2 * std::sinh(k * step)));
    slopes.push_back(pi / 2 * std::cosh(k * step) * step);
  }
  const Tensor mean = family.impl().mean();
  const Tensor variance =
      family.kind() == "von_mises" ? 1.0 / (1.0 + family.parameter("concentration")) : family.impl().variance();
  const Tensor spread = where(is_finite(variance), sqrt(variance), parameter_or(family, "scale", 1.0));
  const Tensor centre = minimum(maximum(where(is_finite(mean), mean, parameter_or(family, "loc", spread)), low), high);
  const auto towards = [&](const Tensor& end, double sign) -> Rule {
    const Tensor length = abs(end - centre);
    const Tensor open = minimum(spread, length) * along_first_axis(distances, family);
    // This squeezes the half-line into the length. Near the end, a point is measured from there to keep its digits.
    const Tensor squeeze = 1.0 + where(length, open / length, 0.0);
    return {where(open < length, centre + sign * (open / squeeze), end - sign * (length / squeeze)),
            log(open * along_first_axis(slopes, family)) - 2.0 * log(squeeze)};
  };
  return combined({towards(low, -1), towards(high, 1)});
}

/// `count` whole numbers from `first` on. If an integral takes over half a step before the last, their weights hold the
/// first term of the Euler–Maclaurin formula.
Rule whole_numbers(const Distribution& family, double first, int count, double direction, bool meets_integral) {
  std::vector<double> points(count);
  for (int k = 0; k < count; ++k) points[k] = first + direction * k;
  std::vector<double> weights(count, 1);
  if (meets_integral) {
    weights.end()[-2] = 23.0 / 24;
    weights.end()[-1] = 1.0 / 24;
  }
  return {along_first_axis(points, family), log(along_first_axis(weights, family))};
}

MeanAndVariance moments_of(const Rule& rule, const Tensor& log_density) {
  // A point that has rounded onto a pole of the density has negligible width, and is dropped.
  const Tensor logs = where(log_density < INFINITY, rule.log_weights + log_density, -INFINITY);
  const Tensor weights = exp(logs - max(logs, 0));
  const auto average = [&](const Tensor& values) { return sum(weights * values, 0) / sum(weights, 0); };
  const Tensor mean = average(rule.points);
  return {mean, average(square(rule.points - mean))};
}

/// Far from the ends of a wide range, whatever has weight is so smooth that an integral can stand for the sum.
MeanAndVariance of_counts(const Distribution& family, double low, double high) {
  constexpr int edge = 64;
  low = std::ceil(low);
  high = std::floor(high);
  if (high - low <= 2 * edge) {
    const Rule rule = whole_numbers(family, low, static_cast<int>(std::max(high - low, 0.0)) + 1, 1, false);
    return moments_of(rule, family.impl().log_prob(rule.points));
  }
  if (family.kind() != "poisson" && family.kind() != "negative_binomial") return {};
  std::vector<Rule> rules{whole_numbers(family, low, edge + 1, 1, true),
                          integral(family, low + edge - 0.5, high - edge + 0.5)};
  if (std::isfinite(high)) rules.push_back(whole_numbers(family, high, edge + 1, -1, true));
  const Rule rule = combined(rules);
  // The mass function, up to a factor, and also between the whole numbers. Beyond 10¹² its terms would cancel.
  const Tensor& x = rule.points;
  const Tensor mean = family.impl().mean();
  const Tensor dispersion = parameter_or(family, "dispersion", {});
  const Tensor growth = dispersion.defined() ? lgamma(x + dispersion) - x * log1p(dispersion / mean) : x * log(mean);
  return moments_of(rule, where(x < 1e12, growth - lgamma(x + 1.0), -INFINITY));
}

MeanAndVariance of_family(const Distribution& family, Tensor low, Tensor high) {
  const std::string& kind = family.kind();
  const DistributionImpl& impl = family.impl();
  if (kind == "deterministic") return {impl.mean(), 0.0};
  if (!family.parts().empty() || kind == "custom" || kind == "sampled" || impl.measure(0) == Measure::mixed) return {};
  if (kind == "von_mises") {
    const Rule rule = integral(family, impl.mean() - pi, impl.mean() + pi);
    return {impl.mean(), moments_of(rule, impl.log_prob(rule.points)).variance};
  }
  // Unless they are parameters, the ends of the support are those of a member whose parameters are all 1.
  const LawPointer law = impl.law().law;
  const Interval support = law->support(std::vector<double>(law->arity(), 1).data());
  low = maximum(low, parameter_or(family, "low", support.low));
  high = minimum(high, parameter_or(family, "high", parameter_or(family, "trials", support.high)));
  if (impl.is_discrete(0)) {
    const auto is_number = [](const Tensor& x) { return is_literal(x) && x.size() == 1; };
    return is_number(low) && is_number(high) ? of_counts(family, low.item(), high.item()) : MeanAndVariance{};
  }
  const Rule rule = integral(family, low, high);
  const auto [mean, variance] = moments_of(rule, impl.log_prob(rule.points));
  // An open tail keeps a moment infinite.
  const Tensor is_closed = is_finite(high - low);
  return {where(is_closed + is_finite(impl.mean()), mean, impl.mean()),
          where(is_closed + is_finite(impl.variance()), variance, impl.variance())};
}

MeanAndVariance between(const Distribution& distribution, const Tensor& low, const Tensor& high) {
  const auto own = [&](const char* name) { return distribution.parameter(name); };
  if (distribution.kind() == "truncated")
    return between(distribution.parts()[0], maximum(low, own("low")), minimum(high, own("high")));
  if (distribution.kind() != "affine") return of_family(distribution, low, high);
  const auto [mean, variance] =
      between(distribution.parts()[0], (low - own("shift")) / own("scale"), (high - own("shift")) / own("scale"));
  if (!mean.defined()) return {};
  return {own("shift") + own("scale") * mean, square(own("scale")) * variance};
}

}  // namespace

MeanAndVariance moments_by_quadrature(const Distribution& distribution) {
  // Bounds with batch axes of their own would meet the axis of the points.
  const Distribution* family = &distribution;
  while (!family->parts().empty()) family = family->parts().data();
  if (family->batch_shape().size() != distribution.batch_shape().size()) return {};
  Tensors tensors = all_tensors(distribution);
  for (Tensor& tensor : tensors) tensor = cast(tensor, float64);
  return between(with_all_tensors(distribution, tensors), -INFINITY, INFINITY);
}

}  // namespace mixden::detail::onnx

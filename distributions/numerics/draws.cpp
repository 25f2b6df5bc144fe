#include "distributions/numerics/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "distributions/numerics/formulas.hpp"

namespace mixden::detail {
namespace {

/// Beyond this a count has no neighbours among the doubles, and its skewness cannot be seen.
constexpr double huge_count = 1e17;
constexpr double small_mean = 24;

/// Draws a count by inverting the cdf. `first` is the mass of 0, and `ratio(k)` is the mass of k + 1 over that of k.
template <class Ratio>
double invert(double first, Ratio ratio, Generator& generator) {
  double rest = generator.uniform() - first;
  double k = 0;
  for (double mass = first; rest > 0 && (mass *= ratio(k)) > 0; ++k) rest -= mass;
  return k;
}

}  // namespace

// Marsaglia and Tsang, 2000.
double draw_gamma(double concentration, Generator& generator) {
  if (concentration < 1) {
    const double larger = draw_gamma(concentration + 1, generator);
    return larger * std::exp(std::log(generator.uniform()) / concentration);
  }
  const double d = concentration - 1.0 / 3;
  for (;;) {
    const double z = generator.normal();
    const double t = z / (3 * std::sqrt(d));
    const double change = t * (3 + t * (3 + t));
    if (change > -1 && std::log(generator.uniform()) < z * z / 2 + d * formulas::log1pmx(change)) return d + d * change;
  }
}

// The time of the m-th event is a gamma draw, which leaves a smaller problem (Ahrens and Dieter, 1974).
double draw_poisson(double rate, Generator& generator) {
  if (rate > huge_count) return rate + std::sqrt(rate) * generator.normal();
  if (rate < small_mean) return invert(std::exp(-rate), [=](double k) { return rate / (k + 1); }, generator);
  const double m = std::floor(rate - std::sqrt(rate));
  const double time = draw_gamma(m, generator);
  return time < rate ? m + draw_poisson(rate - time, generator)
                     : m - 1 - draw_binomial(m - 1, (time - rate) / time, generator);
}

// Likewise, the m-th smallest of the trials' uniform numbers is a beta draw.
double draw_binomial(double trials, double probability, Generator& generator) {
  if (probability > 0.5) return trials - draw_binomial(trials, 1 - probability, generator);
  const double mean = trials * probability;
  if (mean > huge_count) return mean + std::sqrt(mean * (1 - probability)) * generator.normal();
  if (mean < small_mean) {
    const double odds = probability / (1 - probability);
    return invert(
        std::exp(trials * std::log1p(-probability)), [=](double k) { return (trials - k) / (k + 1) * odds; },
        generator);
  }
  const double m = std::floor(mean);
  const double before = draw_gamma(m, generator);
  const double split = before / (before + draw_gamma(trials + 1 - m, generator));
  return split < probability ? m + draw_binomial(trials - m, (probability - split) / (1 - split), generator)
                             : m - 1 - draw_binomial(m - 1, (split - probability) / split, generator);
}

// Rejection from a uniform or a normal: 2 sin²(x / 2) ≥ 2x² / π² on the circle, so at least 0.4 of tries succeed.
double draw_von_mises(double concentration, Generator& generator) {
  constexpr double pi = std::numbers::pi;
  for (;;) {
    const bool flat = concentration < 1;
    const double z = flat ? 0 : generator.normal();
    const double angle = flat ? pi * (2 * generator.uniform() - 1) : z * pi / (2 * std::sqrt(concentration));
    const double log_ratio = z * z / 2 - concentration * (2 * formulas::square(std::sin(angle / 2)));
    if (std::abs(angle) <= pi && std::log(generator.uniform()) < log_ratio) return angle;
  }
}

}  // namespace mixden::detail

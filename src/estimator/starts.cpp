#include "estimator/starts.hpp"

#include <algorithm>
#include <cmath>

#include "distributions/numerics/special.hpp"
#include "mixden/layers.hpp"

namespace mixden::detail {

LogSpread::LogSpread(const std::vector<double>& values) {
  std::vector<double> logarithms;
  for (const double value : values) {
    if (value > 0) logarithms.push_back(std::log(value));
  }
  if (logarithms.empty()) return;
  const Scaling own = Scaling::of(logarithms);
  centre_ = own.mean[0];
  deviation_ = std::clamp(own.deviation[0], 0.01, 1.0);
  const Scaling plain = Scaling::of(values);
  root_mean_square_ = std::hypot(plain.mean[0], plain.deviation[0]);
}

Head LogSpread::starting(Head head, double unit, double second_output) const {
  head.start = [centre = centre_ - std::log(unit), reach = deviation_, second_output](double position) {
    return std::vector{centre + reach * standard_normal_quantile(position), second_output};
  };
  return head;
}

Head LogSpread::gamma() const { return starting(heads::gamma(), root_mean_square_, -2 * std::log(deviation_)); }

// The logarithm of a Weibull has the deviation π / (√6 · concentration).
Head LogSpread::weibull() const { return starting(heads::weibull(), root_mean_square_, std::log(1.28 / deviation_)); }

Head LogSpread::log_normal() const {
  return starting(heads::log_normal(0), root_mean_square_, std::log(std::expm1(deviation_)));
}

Head LogSpread::negative_binomial(double typical) const {
  return starting(heads::negative_binomial(typical), typical, -2 * std::log(deviation_));
}

Head LogSpread::beta() const {
  Head head = heads::beta();
  // The odds of a beta are a ratio of gammas, whose logarithms have variances of about 1 / alpha and 1 / beta.
  const double rest = -std::expm1(std::min(centre_, -1e-3));
  const double centre = centre_ - std::log(rest);
  const double reach = std::min(deviation_ / rest, 1.5);
  head.start = [=](double position) {
    const double log_odds = centre + reach * standard_normal_quantile(position);
    const double base = -2 * std::log(reach);
    return std::vector{base + std::log1p(std::exp(log_odds)), base + std::log1p(std::exp(-log_odds))};
  };
  return head;
}

}  // namespace mixden::detail

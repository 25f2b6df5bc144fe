#include "estimator/family_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "distributions/numerics/special.hpp"
#include "mixden/families.hpp"
#include "mixden/layers.hpp"

namespace mixden::detail {
namespace {

using Target = const TargetSummary&;
/// The output layer adds each target's own floor.
constexpr double no_floor = 0;
/// Beyond this, a full covariance has more outputs than most tables can pin down.
constexpr int most_correlated = 8;

Head diagonal(int targets) { return heads::independent(targets, heads::normal(no_floor)); }
Head full(int targets) { return heads::multivariate_normal(targets, no_floor); }
Head full_t(int targets) { return heads::multivariate_student_t(targets, no_floor); }

double start_width(Target target) { return std::min(target.log_deviation, 1.0); }

/// Starts the components at the target's quantiles, each as wide as the target. The head's first output is the
/// logarithm of a value over `unit`, and its second starts at `second_output`.
///
/// A standardised target suits the start of a head on the whole line. Other heads know nothing of their target's
/// spread. Where they start much wider than it, their components merge before they find their peaks, and then part
/// in one order for some x and in another for the rest.
Head starting(Head head, Target target, double unit, double second_output) {
  head.start = [centre = target.log_centre - std::log(unit), reach = start_width(target),
                second_output](double position) {
    return std::vector{centre + reach * standard_normal_quantile(position), second_output};
  };
  return head;
}

/// The logarithm of the highest centre that a component may have. A component without weight drifts, and would
/// otherwise come to rule the mean.
double log_ceiling(Target target) {
  return std::log(std::max(target.largest, target.typical)) + target.log_deviation + 1;
}

/// A normal head for the standardised logarithm.
Head log_normal_head(Target target) {
  Head head = heads::normal(no_floor);
  head.build = [standard = head.build, centre = target.log_centre - std::log(target.root_mean_square),
                unit = target.log_deviation,
                ceiling = log_ceiling(target) - std::log(target.root_mean_square)](const Tensor& outputs) {
    const Distribution normal = standard(outputs);
    return LogNormal(minimum(centre + unit * normal.parameter("loc"), ceiling),
                     unit * minimum(normal.parameter("scale"), 2.0));
  };
  head.scaling = TargetScaling::scale;
  return head;
}

Head gamma_head(Target target) {
  return starting(heads::gamma(), target, target.root_mean_square, -2 * std::log(start_width(target)));
}

// The logarithm of a Weibull has the deviation π / (√6 · concentration).
Head weibull_head(Target target) {
  return starting(heads::weibull(), target, target.root_mean_square, std::log(1.28 / start_width(target)));
}

Head beta_head(Target target) {
  Head head = heads::beta();
  // The outputs are the log-odds and a log-concentration. Were they log alpha and log beta, each change of the spread
  // would shake the centre.
  head.build = [build = head.build](const Tensor& outputs) {
    const Tensor half_odds = 0.5 * select(outputs, 0);
    return build(stack({select(outputs, 1) + half_odds, select(outputs, 1) - half_odds}));
  };
  // The odds of a beta are a ratio of gammas, whose logarithms have variances of about 1 / alpha and 1 / beta.
  const double rest = -std::expm1(std::min(target.log_centre, -1e-3));
  const double centre = target.log_centre - std::log(rest);
  const double reach = std::min(start_width(target) / rest, 1.5);
  head.start = [=](double position) {
    const double log_odds = centre + reach * standard_normal_quantile(position);
    const double base = -2 * std::log(reach);
    return std::vector{log_odds, base + std::log1p(std::exp(log_odds)) - log_odds / 2};
  };
  return head;
}

Head negative_binomial_head(Target target) {
  Head head = heads::negative_binomial(target.typical);
  head.build = [build = head.build, ceiling = log_ceiling(target) - std::log(target.typical)](const Tensor& outputs) {
    // A drifting component would rule the mean without the ceiling, and the variance without the floor on its
    // dispersion.
    return build(stack({minimum(select(outputs, 0), ceiling), maximum(select(outputs, 1), -5.0)}));
  };
  return starting(head, target, target.typical, -2 * std::log(start_width(target)));
}

constexpr std::array family_rows{
    Family{"normal", domains::finite, [](Target) { return heads::normal(no_floor); },
           [](int n) { return n <= most_correlated ? full(n) : diagonal(n); }},
    Family{"student_t", domains::finite, [](Target) { return heads::student_t(no_floor); },
           [](int n) { return n <= most_correlated ? full_t(n) : heads::independent(n, heads::student_t(no_floor)); }},
    Family{"logistic", domains::finite, [](Target) { return heads::logistic(no_floor); }},
    Family{"laplace", domains::finite, [](Target) { return heads::laplace(no_floor); }},
    Family{"gumbel", domains::finite, [](Target) { return heads::gumbel(no_floor); }},
    Family{"johnson_su", domains::finite, [](Target) { return heads::johnson_su(no_floor); }},
    Family{"log_normal", domains::positive, log_normal_head},
    Family{"gamma", domains::positive, gamma_head},
    Family{"exponential", domains::non_negative, [](Target) { return heads::exponential(); }},
    Family{"weibull", domains::positive, weibull_head},
    Family{"generalized_pareto", domains::non_negative, [](Target) { return heads::generalized_pareto(); }},
    Family{"tweedie", domains::non_negative, [](Target) { return heads::tweedie(); }},
    Family{"beta", domains::open_probability, beta_head},
    Family{"von_mises",
           {-10, 10, true, true, "an angle in radians, between -10 and 10"},
           [](Target) { return heads::von_mises(); }},
    Family{"poisson", domains::count, [](Target target) { return heads::poisson(target.typical); }},
    Family{"negative_binomial", domains::count, negative_binomial_head},
    Family{"binomial", domains::count, [](Target target) { return heads::binomial(target.trials); }},
    Family{.name = "bernoulli",
           .support = {0, 1, true, true, "0 or 1", true},
           .scalar = [](Target) { return heads::bernoulli(); },
           .mixes_to_itself = true},
    Family{.name = "categorical",
           .support = {0, 999, true, true, "a class from 0 to 999", true},
           .scalar = [](Target target) { return heads::categorical(static_cast<int>(target.largest) + 1); },
           .mixes_to_itself = true},
    Family{"dirichlet", domains::open_probability, nullptr, heads::dirichlet},
    Family{"multivariate_normal", domains::finite, nullptr, full},
    Family{"multivariate_normal_diag", domains::finite, nullptr, diagonal},
    Family{"multivariate_normal_low_rank", domains::finite, nullptr,
           [](int n) { return heads::low_rank_normal(n, static_cast<int>(std::sqrt(n)), no_floor); }},
    Family{"multivariate_student_t", domains::finite, nullptr, full_t}};

}  // namespace

TargetSummary::TargetSummary(const std::vector<double>& values) {
  std::vector<double> logarithms;
  double total = 0;
  for (const double value : values) {
    total += value;
    if (value > 0) logarithms.push_back(std::log(value));
  }
  if (logarithms.empty()) return;
  if (total > 0) typical = total / static_cast<double>(logarithms.size());
  const Scaling own = Scaling::of(logarithms);
  log_centre = own.mean[0];
  log_deviation = std::max(own.stddev[0], 0.01);
  const Scaling plain = Scaling::of(values);
  root_mean_square = std::hypot(plain.mean[0], plain.stddev[0]);
}

std::span<const Family> known_families() { return family_rows; }

const Family* find_family(std::string_view name) {
  const auto found = std::ranges::find(family_rows, name, &Family::name);
  return found == family_rows.end() ? nullptr : &*found;
}

}  // namespace mixden::detail

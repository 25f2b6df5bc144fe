#include <numbers>

#include "distributions/impl.hpp"
#include "distributions/numerics/special.hpp"
#include "layers/component_start.hpp"
#include "layers/spline_points.hpp"
#include "mixden/combinators.hpp"
#include "mixden/heads.hpp"

namespace mixden::heads {

using namespace detail;

namespace {

/// The bounds on the logarithm of a size, and of a concentration, which would grow without end on tied values.
constexpr double size_limit = 30;
constexpr double concentration_limit = 14;

Tensor bounded_exp(const Tensor& x, double limit) { return exp(minimum(maximum(x, -limit), limit)); }
Tensor size_from(const Tensor& outputs) { return bounded_exp(select(outputs, 0), size_limit); }
Tensor concentration_from(const Tensor& outputs, int index) {
  return bounded_exp(select(outputs, index), concentration_limit);
}

/// log 4: training starts 4 degrees of freedom above the least, since heavy tails are easier to learn from than light
/// ones. In `df_from`, the 1e-3 keeps float32 from rounding down to the least.
constexpr double raw_first_df = 1.3862943611198906;
Tensor df_from(const Tensor& outputs, double least) { return concentration_from(outputs, -1) + (least + 1e-3); }

void check_floor(double floor) {
  require(domains::non_negative.contains(floor), "scale_floor", floor, "finite and at least 0");
}
void check_least_df(double df) { require(domains::non_negative.contains(df), "least_df", df, "finite and at least 0"); }
void check_dimensions(int count, int least = 1) {
  require(count >= least && count <= 4096, "dimensions", count, fmt::format("between {} and 4096", least));
}

/// Makes a `Head::start`: the first output is `reach` times the position's normal score, and `rest` follows.
auto starting(double reach, const std::vector<double>& rest = {}) {
  return [=](double position) {
    std::vector<double> outputs{reach * standard_normal_quantile(position)};
    for (const double value : rest) outputs.push_back(value);
    return outputs;
  };
}

/// Makes a `Head::narrow` for `count` outputs from `first` on, whose softplus are scales.
auto narrowing(int first, int count = 1) {
  return [=](std::span<double> outputs, double factor) {
    for (double& raw : outputs.subspan(first, count)) raw = std::log(std::expm1(factor * std::log1p(std::exp(raw))));
  };
}

template <class Family>
Head location_and_scale(double floor, TargetScaling scaling = TargetScaling::shift_and_scale) {
  check_floor(floor);
  return {2, [=](const Tensor& outputs) { return Family(select(outputs, 0), softplus(select(outputs, 1)) + floor); },
          starting(1, {raw_unit_scale}), scaling, narrowing(1)};
}

Tensor scales_from(const Tensor& outputs, int dimensions, double floor) {
  return softplus(slice(outputs, dimensions, 2 * dimensions)) + floor;
}

Tensor as_matrix(const Tensor& entries, int rows) {
  return reshape(entries, join(drop_last(entries.shape()), {rows, -1}));
}

Tensor lower_factor_from(const Tensor& outputs, int dimensions, double floor) {
  const int below = dimensions * (dimensions - 1) / 2;
  std::vector<Tensor> sources{Tensor{0.0}, scales_from(outputs, dimensions, floor)};
  if (below > 0) sources.push_back(slice(outputs, 2 * dimensions, 2 * dimensions + below));
  std::vector<int> positions;
  for (int i = 0, next = 1 + dimensions; i < dimensions; ++i) {
    for (int j = 0; j < dimensions; ++j) positions.push_back(j > i ? 0 : j == i ? 1 + i : next++);
  }
  return as_matrix(gather(concatenate(sources), positions), dimensions);
}

Head elliptical(int dimensions, const std::vector<double>& rest, decltype(Head::build) build) {
  const auto start = [=](double position) {
    std::vector<double> outputs(dimensions);
    for (int i = 0; i < dimensions; ++i) outputs[i] = standard_normal_quantile(position_along(i, position));
    outputs.resize(2 * dimensions, raw_unit_scale);
    outputs.insert(outputs.end(), rest.begin(), rest.end());
    return outputs;
  };
  return {2 * dimensions + static_cast<int>(rest.size()), std::move(build), start, TargetScaling::shift_and_scale,
          narrowing(dimensions, dimensions)};
}

}  // namespace

Head normal(double scale_floor) { return location_and_scale<Normal>(scale_floor); }
Head logistic(double scale_floor) { return location_and_scale<Logistic>(scale_floor); }
Head laplace(double scale_floor) { return location_and_scale<Laplace>(scale_floor); }
Head gumbel(double scale_floor) { return location_and_scale<Gumbel>(scale_floor); }
Head log_normal(double scale_floor) { return location_and_scale<LogNormal>(scale_floor, TargetScaling::scale); }

Head student_t(double scale_floor, double least_df) {
  check_floor(scale_floor);
  check_least_df(least_df);
  const auto build = [=](const Tensor& outputs) {
    return StudentT(df_from(outputs, least_df), select(outputs, 0), softplus(select(outputs, 1)) + scale_floor);
  };
  return {3, build, starting(1, {raw_unit_scale, raw_first_df}), TargetScaling::shift_and_scale, narrowing(1)};
}

Head johnson_su(double scale_floor) {
  check_floor(scale_floor);
  const auto build = [=](const Tensor& outputs) {
    // Within these limits the variance stays near the square of the scale, and float32 can hold `loc`.
    const Tensor tilt = -2.0 * tanh(select(outputs, 2));
    const Tensor tailweight = 0.7 + bounded_exp(select(outputs, 3), 3);
    const Tensor scale = (softplus(select(outputs, 1)) + scale_floor) * tailweight * 2.0 / (exp(tilt) + exp(-tilt));
    return JohnsonSU(tilt * tailweight, tailweight, select(outputs, 0) + scale * 0.5 * (exp(tilt) - exp(-tilt)), scale);
  };
  return {4, build, starting(1, {raw_unit_scale, 0, 0.5}), TargetScaling::shift_and_scale, narrowing(1)};
}

Head spline(int bins, double scale_floor) {
  check_floor(scale_floor);
  const int width = 2 + spline_outputs(bins);
  const auto build = [=](const Tensor& outputs) {
    // Few rows lie further out, so the tails there stay those of the normal.
    const auto [x, y, slopes] = spline_from(slice(outputs, 2, width), {-3.0, 0.0}, {3.0, 0.0});
    return Affine(Transformed(Normal(0.0, 1.0), Bijector::spline(x, y, slopes)), select(outputs, 0),
                  softplus(select(outputs, 1)) + scale_floor);
  };
  std::vector<double> rest(width - 1);
  rest[0] = raw_unit_scale;
  return {width, build, starting(1, rest), TargetScaling::shift_and_scale, narrowing(1)};
}

Head gamma() {
  const auto build = [](const Tensor& outputs) {
    const Tensor concentration = concentration_from(outputs, 1);
    return Gamma(concentration, concentration / size_from(outputs));
  };
  return {2, build, starting(0.7, {0.5}), TargetScaling::scale};
}

Head exponential() {
  return {1, [](const Tensor& outputs) { return Exponential(1.0 / size_from(outputs)); }, starting(0.7),
          TargetScaling::scale};
}

Head weibull() {
  // The concentration is an exponent, so a far smaller one is already sharp.
  return {2, [](const Tensor& outputs) { return Weibull(bounded_exp(select(outputs, 1), 5), size_from(outputs)); },
          starting(0.7, {0}), TargetScaling::scale};
}

Head generalized_pareto() {
  return {
      2,
      [](const Tensor& outputs) { return GeneralizedPareto(size_from(outputs), 0.499 * sigmoid(select(outputs, 1))); },
      starting(0.7, {-1}), TargetScaling::scale};
}

Head tweedie() {
  const auto build = [](const Tensor& outputs) {
    return Tweedie(size_from(outputs), concentration_from(outputs, 1), 1.05 + 0.9 * sigmoid(select(outputs, 2)));
  };
  return {3, build, starting(0.7, {0, 0}), TargetScaling::scale};
}

Head beta() {
  return {2, [](const Tensor& outputs) { return Beta(concentration_from(outputs, 0), concentration_from(outputs, 1)); },
          [](double position) { return std::vector{std::log(4 * position), std::log(4 - 4 * position)}; }};
}

Head von_mises() {
  constexpr double turn = 2 * std::numbers::pi;
  const auto build = [=](const Tensor& outputs) {
    const Tensor angle = select(outputs, 0);
    return VonMises(angle - turn * floor(angle / turn + 0.5), concentration_from(outputs, 1));
  };
  return {2, build, [=](double position) { return std::vector{turn * (position - 0.5), 0.0}; }};
}

Head poisson(double typical) {
  require(domains::positive.contains(typical), "the typical count", typical, "positive and finite");
  return {1, [=](const Tensor& outputs) { return Poisson(typical * size_from(outputs)); }, starting(0.5)};
}

Head negative_binomial(double typical) {
  require(domains::positive.contains(typical), "the typical count", typical, "positive and finite");
  return {2,
          [=](const Tensor& outputs) {
            return NegativeBinomial(typical * size_from(outputs), concentration_from(outputs, 1));
          },
          starting(0.5, {1})};
}

Head bernoulli() {
  return {1, [](const Tensor& outputs) { return Bernoulli::from_logits(select(outputs, 0)); }, starting(1)};
}

Head binomial(const Tensor& trials) {
  check_domain(trials, domains::count, "binomial: trials");
  const Tensor count = trials.size() == 1 ? reshape(trials, {}) : trials;
  return {1, [=](const Tensor& outputs) { return Binomial::from_logits(count, select(outputs, 0)); }, starting(1)};
}

Head categorical(int classes) {
  require(classes > 0, "classes", classes, "positive");
  return {classes, Categorical::from_logits};
}

Head dirichlet(int dimensions) {
  check_dimensions(dimensions, 2);
  const auto start = [=](double position) {
    std::vector<double> outputs(dimensions);
    for (int i = 0; i < dimensions; ++i)
      outputs[i] = 0.5 + (position - 0.5) * std::cos(std::numbers::pi * i / (dimensions - 1));
    return outputs;
  };
  return {dimensions, [](const Tensor& outputs) { return Dirichlet(bounded_exp(outputs, concentration_limit)); },
          start};
}

Head multivariate_normal(int dimensions, double scale_floor) {
  check_dimensions(dimensions);
  check_floor(scale_floor);
  return elliptical(dimensions, std::vector<double>(dimensions * (dimensions - 1) / 2), [=](const Tensor& outputs) {
    return MultivariateNormalTriL(slice(outputs, 0, dimensions), lower_factor_from(outputs, dimensions, scale_floor));
  });
}

Head multivariate_student_t(int dimensions, double scale_floor, double least_df) {
  check_dimensions(dimensions);
  check_floor(scale_floor);
  check_least_df(least_df);
  std::vector<double> rest(dimensions * (dimensions - 1) / 2);
  rest.push_back(raw_first_df);
  return elliptical(dimensions, rest, [=](const Tensor& outputs) {
    return MultivariateStudentT(df_from(outputs, least_df), slice(outputs, 0, dimensions),
                                lower_factor_from(outputs, dimensions, scale_floor));
  });
}

Head low_rank_normal(int dimensions, int rank, double scale_floor) {
  check_dimensions(dimensions);
  check_floor(scale_floor);
  require(rank > 0 && rank <= dimensions, "rank", rank, "between 1 and the dimensions");
  // A factor of 0 is a saddle, and equal columns would stay equal.
  std::vector<double> factor(dimensions * rank);
  for (int i = 0; i < dimensions; ++i) factor[i * rank + i % rank] = 0.3;
  return elliptical(dimensions, factor, [=](const Tensor& outputs) {
    return MultivariateNormalLowRank(slice(outputs, 0, dimensions), scales_from(outputs, dimensions, scale_floor),
                                     as_matrix(slice(outputs, 2 * dimensions, (2 + rank) * dimensions), dimensions));
  });
}

}  // namespace mixden::heads

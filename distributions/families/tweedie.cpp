// The Tweedie family has both a mass and a density, so it cannot be built on scalar_family.hpp.
#include <algorithm>

#include "distributions/numerics/draws.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/numerics/gamma_sums.hpp"
#include "distributions/numerics/special.hpp"
#include "distributions/registry.hpp"
#include "mixden/families.hpp"

namespace mixden::detail::formulas {
namespace {

constexpr Domain powers{1, 2, false, false, "strictly between 1 and 2"};

/// A Poisson number of gammas.
template <class T>
struct GammaSum {
  GammaSum(const T& mean, const T& dispersion, const T& power)
      : count(exp((2.0 - power) * log(mean)) / (dispersion * (2.0 - power))),
        shape((2.0 - power) / (power - 1.0)),
        unit(mean / (count * shape)) {}

  T log_density(const T& x) const { return log_gamma_sum_density(count, shape, x / unit) - log(unit); }

  T log_tail(const T& x, Tail tail) const {
    T result = log_gamma_sum_tail(count, shape, x / unit, is_upper(tail) ? Side::upper : Side::lower);
    if (cuts_above(tail)) return result;
    return where(equal(x, 0.0), is_upper(tail) ? 0 : -inf, result);
  }

  T count;
  T shape;
  /// The scale of each gamma.
  T unit;
};

/// Parameters: the mean, the dispersion and the power.
class TweedieLaw final : public Law {
 public:
  std::string name() const override { return "tweedie"; }
  int arity() const override { return 3; }
  Measure measure() const override { return Measure::mixed; }
  Interval support(const double*) const override { return {0, inf}; }

  bool accepts(const double* p) const override {
    return domains::positive.contains(p[0]) && domains::positive.contains(p[1]) && powers.contains(p[2]);
  }

  double log_prob(const double* p, double x, Part part) const override {
    if (part == Part::mass) return x == 0 ? -sum_of(p).count : -inf;
    // Towards 0 a single gamma decides the density, and the least positive number shows where that leads.
    return sum_of(p).log_density(x == 0 ? 1e-300 * sum_of(p).unit : x);
  }

  double log_tail(const double* p, double x, Tail tail) const override { return sum_of(p).log_tail(x, tail); }

  // The quantile of a gamma with the moments of the positive values, by Wilson and Hilferty's cube.
  double guess(const double* p, Level level) const override {
    const GammaSum<double> sum = sum_of(p);
    const double mean = p[0] / -expm1(-sum.count);
    const double relative_variance = (1 + sum.shape) * sum.unit / mean - exp(-sum.count);
    const double root = 1 - relative_variance / 9 + standard_normal_quantile(level) * sqrt(relative_variance) / 3;
    return mean * std::max(root * root * root, relative_variance * exp(level.below * relative_variance) / 3);
  }

  double draw(const double* p, Generator& generator) const override {
    const GammaSum<double> sum = sum_of(p);
    const double number = draw_poisson(sum.count, generator);
    return number == 0 ? 0 : sum.unit * draw_gamma(number * sum.shape, generator);
  }

  void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const override {
    knots.push_back(0);
    const GammaSum<double> sum = sum_of(p);
    for (const Level level : levels) {
      knots.push_back(guess(p, level));
      // About the quantile of a single gamma, whose pole at 0 needs ever smaller cells.
      if (sum.shape < 1) knots.push_back(sum.unit * exp(level.below / sum.shape));
    }
  }

  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override {
    if (window.low <= 0 && 0 <= window.high) atoms.push_back({0, -sum_of(p).count});
  }

 private:
  static GammaSum<double> sum_of(const double* p) { return {p[0], p[1], p[2]}; }
};

class TweedieImpl final : public DistributionImpl {
 public:
  explicit TweedieImpl(Spec spec)
      : DistributionImpl(std::move(spec)),
        mean_(take("mean", domains::positive)),
        dispersion_(take("dispersion", domains::positive)),
        power_(take("power", powers)) {
    expect_parts(0);
  }

  Measure measure(int) const override { return Measure::mixed; }

  Likelihood likelihood(const Observation& observation) const override {
    const GammaSum<Tensor> sum(mean_, dispersion_, power_);
    const Tensor x = suit(observation.low);
    const Tensor is_zero = equal(x, 0.0);
    return scalar_likelihood(observation, {where(is_zero, -sum.count, sum.log_density(x)), is_zero});
  }

  Tensor log_tail(const Tensor& value, Tail tail) const override {
    return GammaSum<Tensor>(mean_, dispersion_, power_).log_tail(suit(value), tail);
  }

  Tensor mean() const override { return mean_; }
  Tensor variance() const override { return dispersion_ * pow(mean_, power_); }

  PackedLaw law() const override {
    return {std::make_shared<TweedieLaw>(),
            stack({cast(mean_, float64), cast(dispersion_, float64), cast(power_, float64)})};
  }

  Distribution moved(const Tensor& shift, const Tensor& scale) const override {
    if (!is_known_within(shift, domains::zero)) return {};
    const auto like_scale = [&](const Tensor& x) { return cast(x, scale.dtype()); };
    const Tensor power = like_scale(power_);
    return Tweedie(scale * like_scale(mean_), pow(scale, 2.0 - power) * like_scale(dispersion_), power);
  }

  // The floor counts up to the mean, as a gamma's does.
  Distribution widened(const Tensor& factor, const Tensor& floor) const override {
    return Tweedie(mean_, square(factor) * dispersion_ + square(minimum(floor, mean_)) / pow(mean_, power_), power_);
  }

 private:
  Tensor mean_;
  Tensor dispersion_;
  Tensor power_;
};

}  // namespace
}  // namespace mixden::detail::formulas

namespace mixden::detail {

Distribution make_tweedie(Spec spec) { return make<formulas::TweedieImpl>(std::move(spec)); }
LawPointer read_tweedie_law(Words&) { return std::make_shared<formulas::TweedieLaw>(); }

}  // namespace mixden::detail

mixden::Tweedie::Tweedie(const Tensor& mean, const Tensor& dispersion, const Tensor& power)
    : Distribution(detail::make_tweedie({"tweedie", {{"mean", mean}, {"dispersion", dispersion}, {"power", power}}})) {}

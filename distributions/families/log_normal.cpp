#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct LogNormalFamily {
  static constexpr Traits traits{"log_normal", {0, inf}};
  static constexpr std::array fields{Field{"loc", domains::finite, Field::log_scale},
                                     Field{"scale", domains::positive}};
  T loc;
  T scale;

  T log_prob(const T& x) const {
    const T t = log(x);
    return where(equal(x, 0.0), -inf, -0.5 * square((t - loc) / scale) - (t + log(scale) + half_log_two_pi));
  }

  T log_tail(const T& x, Side side) const {
    return log_normal_cdf((side == Side::lower ? log(x) - loc : loc - log(x)) / scale);
  }

  T quantile(const LevelOf<T>& level) const { return exp(loc + scale * standard_normal_quantile(level)); }
  T sample(const Shape& batch, DType dtype) const { return exp(loc + scale * random_normal(batch, dtype)); }
  T mean() const { return exp(loc + 0.5 * square(scale)); }
  T variance() const { return square(mean()) * expm1(square(scale)); }
  T entropy() const { return loc + log(scale) + (0.5 + half_log_two_pi); }

  T divergence(const LogNormalFamily& other) const {
    return Normal(loc, scale).impl().divergence(Normal(other.loc, other.scale).impl());
  }

  T excess(const T& x, Side side) const { return excess_by_bias(*this, {loc + square(scale), scale}, 0, x, side); }
  T mean_difference() const { return 2.0 * mean() * (1.0 - erfc(0.5 * scale)); }

  // The scale is relative to the median. Below 1e-4, float32 could not resolve it, whatever the floor.
  std::array<T, 2> widened(const T& factor, const T& floor) const {
    return {loc, factor * scale + exp(minimum(log(floor) - loc, 0.0)) + where(floor > 0.0, 1e-4, 0.0)};
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(log_normal, LogNormalFamily)

mixden::LogNormal::LogNormal(const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_log_normal({"log_normal", {{"loc", loc}, {"scale", scale}}})) {}

#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct WeibullFamily {
  static constexpr Traits traits{"weibull", {0, inf}};
  static constexpr std::array fields{Field{"concentration", domains::positive}, location_and_scale[1]};
  T concentration;
  T scale;

  T log_prob(const T& x) const {
    const T t = log(x / scale);
    return log(concentration / scale) + where(equal(x, 0.0), times(concentration - 1.0, t), (concentration - 1.0) * t) -
           exp(concentration * t);
  }

  T log_tail(const T& x, Side side) const {
    const T t = concentration * log(x / scale);
    return side == Side::upper ? -exp(t) : log1mexp_of_log<T>(t);
  }

  T quantile(const LevelOf<T>& level) const { return scale * exp(log(-level.above) / concentration); }
  T mean() const { return scale * exp(lgamma(1.0 + 1.0 / concentration)); }

  T variance() const {
    return square(mean()) * expm1(lgamma(1.0 + 2.0 / concentration) - 2.0 * lgamma(1.0 + 1.0 / concentration));
  }

  T entropy() const { return std::numbers::egamma * (1.0 - 1.0 / concentration) + log(scale / concentration) + 1.0; }

  // (Y / scale)ᵏ is exponential, so a partial mean is an incomplete gamma function.
  T excess(const T& x, Side side) const {
    const T t = exp(concentration * log(maximum(x, 0.0) / scale));
    const T share = exp(log_gamma_tail(1.0 + 1.0 / concentration, t, side));
    return side == Side::upper ? share * mean() - times(exp(-t), x) : times(-expm1(-t), x) - share * mean();
  }

  // The deviation of the logarithm is in proportion to 1 / concentration.
  std::array<T, 2> widened(const T& factor, const T& floor) const {
    return {1.0 / (factor / concentration + minimum(floor / scale, 1.0)), scale};
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(weibull, WeibullFamily)

mixden::Weibull::Weibull(const Tensor& concentration, const Tensor& scale)
    : Distribution(detail::make_weibull({"weibull", {{"concentration", concentration}, {"scale", scale}}})) {}

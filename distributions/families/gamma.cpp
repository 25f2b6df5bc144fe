#include "distributions/families/gamma.hpp"
#include "distributions/families/scalar_family.hpp"
#include "distributions/numerics/draws.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct GammaFamily {
  static constexpr Traits traits{"gamma", {0, inf}};
  static constexpr std::array fields{Field{"concentration", domains::positive},
                                     Field{"rate", domains::positive, Field::rate}};
  T concentration;
  T rate;

  T log_prob(const T& x) const { return log_gamma_density<T>(concentration, rate, x); }
  T log_tail(const T& x, Side side) const { return log_gamma_tail(concentration, rate * x, side); }

  // Wilson and Hilferty's cube, or near 0 the first term of the series.
  T guess(double z) const {
    const T root = 1 - 1 / (9 * concentration) + z / (3 * sqrt(concentration));
    return maximum(concentration * root * root * root,
                   exp((log_normal_cdf(z) + lgamma(concentration + 1)) / concentration)) /
           rate;
  }

  T draw(Generator& generator) const { return draw_gamma(concentration, generator) / rate; }
  T mean() const { return concentration / rate; }
  T variance() const { return mean() / rate; }

  T entropy() const {
    return 0.5 * log(concentration) - log(rate) + half_log_two_pi + stirling(concentration) +
           (1.0 - concentration) * digamma_rest(concentration);
  }

  T divergence(const GammaFamily& other) const {
    return (concentration - other.concentration) * digamma(concentration) - lgamma(concentration) +
           lgamma(other.concentration) + other.concentration * log(rate / other.rate) + mean() * (other.rate - rate);
  }

  T excess(const T& x, Side side) const { return excess_by_bias(*this, {concentration + 1.0, rate}, 0, x, side); }
  T mean_difference() const {
    return 2.0 * sqrt(concentration / pi) * exp(log_gamma_ratio<T>(concentration, 0.5)) / rate;
  }

  // The mean stays, and is the unit of the concentration.
  std::array<T, 2> widened(const T& factor, const T& floor) const {
    const T inverse_mean = rate / concentration;
    const T looser = loosened<T>(concentration, factor, floor * inverse_mean);
    return {looser, looser * inverse_mean};
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(gamma, GammaFamily)

mixden::Tensor mixden::detail::sample_log_gamma(const Tensor& concentration, const Shape& batch, DType dtype) {
  return log(Gamma(concentration + 1.0, 1.0).impl().sample(batch)) + log(random_uniform(batch, dtype)) / concentration;
}

mixden::Gamma::Gamma(const Tensor& concentration, const Tensor& rate)
    : Distribution(detail::make_gamma({"gamma", {{"concentration", concentration}, {"rate", rate}}})) {}

#include "distributions/families/scalar_family.hpp"
#include "distributions/numerics/draws.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct NegativeBinomialFamily {
  static constexpr Traits traits{"negative_binomial", {0, inf}, Measure::masses};
  static constexpr std::array fields{Field{"mean", domains::positive}, Field{"dispersion", domains::positive}};
  T mean_count;
  T dispersion;

  T success() const { return mean_count / (mean_count + dispersion); }
  T failure() const { return dispersion / (mean_count + dispersion); }

  T log_prob(const T& k) const {
    return choose<T>(
        equal(k, 0.0), [&] { return -dispersion * log1p(mean_count / dispersion); },
        [&] { return log_binomial_term<T>(k, dispersion, success(), failure()) - log1p(k / dispersion); });
  }

  T log_tail(const T& k, Side side) const {
    return side == Side::lower ? log_beta_tail(dispersion, k + 1.0, failure(), success())
                               : log_beta_tail(k + 1.0, dispersion, success(), failure());
  }

  T guess(double z) const { return maximum(mean_count + z * sqrt(variance()), 1.0); }
  T draw(Generator& generator) const {
    return draw_poisson(draw_gamma(dispersion, generator) / dispersion * mean_count, generator);
  }
  T mean() const { return mean_count; }
  T variance() const { return mean_count + mean_count * (mean_count / dispersion); }

  T excess(const T& x, Side side) const {
    return excess_by_bias(*this, {mean_count + mean_count / dispersion, dispersion + 1.0}, 1, x, side);
  }

  // Only the variance beyond a Poisson's is free. Masses cannot spike, so they need no floor.
  std::array<T, 2> widened(const T& factor, const T&) const { return {mean_count, dispersion / square(factor)}; }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(negative_binomial, NegativeBinomialFamily)

mixden::NegativeBinomial::NegativeBinomial(const Tensor& mean, const Tensor& dispersion)
    : Distribution(
          detail::make_negative_binomial({"negative_binomial", {{"mean", mean}, {"dispersion", dispersion}}})) {}

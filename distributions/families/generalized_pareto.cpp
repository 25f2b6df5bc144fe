#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct GeneralizedParetoFamily {
  static constexpr Traits traits{"generalized_pareto", {0, inf}};
  static constexpr std::array fields{Field{"scale", domains::positive, Field::scale},
                                     Field{"concentration", domains::finite}};
  T scale;
  T concentration;

  /// Below this, series replace the formulas that divide by the concentration.
  static constexpr double small = 1e-4;

  std::pair<T, T> bounds() const { return {0.0, where(concentration < 0.0, -scale / concentration, inf)}; }

  /// −log P(Y > x).
  T hazard(const T& x) const {
    const T t = maximum(concentration * (x / scale), -1.0);
    return where(abs(t) < small, x / scale * (1.0 - t * (0.5 - t * (1.0 / 3 - 0.25 * t))), log1p(t) / concentration);
  }

  T log_prob(const T& x) const { return -times(1.0 + concentration, hazard(x)) - log(scale); }
  T log_tail(const T& x, Side side) const { return side == Side::lower ? log1mexp<T>(-hazard(x)) : -hazard(x); }

  T quantile(const LevelOf<T>& level) const {
    const T t = times(concentration, -level.above);
    return scale *
           where(abs(t) < small, -level.above * (1.0 + t * (0.5 + t * (1.0 / 6 + t / 24.0))), expm1(t) / concentration);
  }

  T mean() const { return where(concentration < 1.0, scale / (1.0 - concentration), inf); }

  T variance() const {
    return where(concentration < 0.5, square(mean()) / (1.0 - 2.0 * concentration),
                 where(concentration < 1.0, inf, NAN));
  }

  T entropy() const { return log(scale) + concentration + 1.0; }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(generalized_pareto, GeneralizedParetoFamily)

mixden::GeneralizedPareto::GeneralizedPareto(const Tensor& scale, const Tensor& concentration)
    : Distribution(detail::make_generalized_pareto(
          {"generalized_pareto", {{"scale", scale}, {"concentration", concentration}}})) {}

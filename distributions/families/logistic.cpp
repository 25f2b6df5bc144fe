#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct LogisticFamily {
  static constexpr Traits traits{"logistic"};
  static constexpr auto fields = location_and_scale;
  T loc;
  T scale;

  T log_prob(const T& x) const {
    const T z = -abs(x - loc) / scale;
    return z - 2.0 * softplus(z) - log(scale);
  }

  T log_tail(const T& x, Side side) const { return -softplus((side == Side::lower ? loc - x : x - loc) / scale); }
  T quantile(const LevelOf<T>& level) const { return loc + scale * (level.below - level.above); }
  T mean() const { return loc; }
  T variance() const { return square(scale) * (pi * pi / 3); }
  T entropy() const { return log(scale) + 2.0; }
  T excess(const T& x, Side side) const { return scale * softplus((side == Side::lower ? x - loc : loc - x) / scale); }
  T mean_difference() const { return 2.0 * scale; }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(logistic, LogisticFamily)

mixden::Logistic::Logistic(const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_logistic({"logistic", {{"loc", loc}, {"scale", scale}}})) {}

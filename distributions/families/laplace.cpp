#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct LaplaceFamily {
  static constexpr Traits traits{"laplace"};
  static constexpr auto fields = location_and_scale;
  T loc;
  T scale;

  T log_prob(const T& x) const { return -abs(x - loc) / scale - (log(scale) + log_two); }

  T log_tail(const T& x, Side side) const {
    const T z = (side == Side::lower ? x - loc : loc - x) / scale;
    return where(z < 0.0, z - log_two, log1p(-0.5 * exp(-z)));
  }

  T quantile(const LevelOf<T>& level) const {
    return loc + scale * where(level.below < level.above, level.below + log_two, -log_two - level.above);
  }

  T mean() const { return loc; }
  T variance() const { return 2.0 * square(scale); }
  T entropy() const { return log(scale) + (1 + log_two); }

  T divergence(const LaplaceFamily& other) const {
    const T distance = abs(loc - other.loc);
    return log(other.scale / scale) + (distance + scale * exp(-distance / scale)) / other.scale - 1.0;
  }

  T excess(const T& x, Side side) const {
    return maximum(side == Side::lower ? x - loc : loc - x, 0.0) + 0.5 * scale * exp(-abs(x - loc) / scale);
  }

  T mean_difference() const { return 1.5 * scale; }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(laplace, LaplaceFamily)

mixden::Laplace::Laplace(const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_laplace({"laplace", {{"loc", loc}, {"scale", scale}}})) {}

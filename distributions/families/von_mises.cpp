#include "distributions/families/scalar_family.hpp"
#include "distributions/numerics/draws.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct VonMisesFamily {
  static constexpr Traits traits{.kind = "von_mises", .period = 2 * pi};
  static constexpr std::array fields{location_and_scale[0], Field{"concentration", domains::non_negative}};
  T loc;
  T concentration;

  std::pair<T, T> bounds() const { return {loc - pi, loc + pi}; }
  T log_prob(const T& x) const {
    return where(equal(abs(x), inf), -inf, log_von_mises_density<T>(concentration, x - loc));
  }

  T log_tail(const T& x, Side side) const {
    return log_von_mises_tail(concentration, side == Side::lower ? x - loc : loc - x);
  }

  T guess(double z) const { return loc + pi * tanh(z / (pi * sqrt(concentration + 0.16))); }
  T draw(Generator& generator) const { return loc + draw_von_mises(concentration, generator); }
  T mean() const { return loc; }

  T entropy() const {
    const T log_normaliser = log_scaled_bessel<T>(0, concentration);
    return 2 * half_log_two_pi + log_normaliser -
           concentration * expm1(log_scaled_bessel<T>(1, concentration) - log_normaliser);
  }

  std::array<T, 2> widened(const T& factor, const T& floor) const {
    return {loc, loosened<T>(concentration, factor, floor)};
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(von_mises, VonMisesFamily)

mixden::VonMises::VonMises(const Tensor& loc, const Tensor& concentration)
    : Distribution(detail::make_von_mises({"von_mises", {{"loc", loc}, {"concentration", concentration}}})) {}

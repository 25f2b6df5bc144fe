#include "distributions/bijectors/scalar_bijector.hpp"

namespace mixden::detail::formulas {
namespace {

/// The mirror in an affine bijector with a negative scale. Subtracting from 0 never gives −0.
template <class T>
struct NegateBijector {
  static constexpr BijectorTraits traits{.decreases = true, .is_straight = true};

  T forward(const T& x) const { return 0.0 - x; }
  T inverse(const T& y) const { return 0.0 - y; }
  T log_jacobian(const T&) const { return 0.0; }
  T stretch() const { return 1.0; }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_BIJECTOR(negate, NegateBijector)

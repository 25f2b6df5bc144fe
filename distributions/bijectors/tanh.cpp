#include "distributions/bijectors/scalar_bijector.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct TanhBijector {
  static constexpr BijectorTraits traits{.range = {-1, 1}};

  T forward(const T& x) const { return tanh(x); }
  T inverse(const T& y) const { return 0.5 * (log1p(y) - log1p(-y)); }
  T log_jacobian(const T& y) const { return -log1p(y) - log1p(-y); }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_BIJECTOR(tanh, TanhBijector)

mixden::Bijector mixden::Bijector::tanh() { return Bijector(detail::transforming("tanh")); }

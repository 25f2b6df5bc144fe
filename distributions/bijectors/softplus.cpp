#include "distributions/bijectors/scalar_bijector.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct SoftplusBijector {
  static constexpr BijectorTraits traits{.range = {0, inf}};

  T forward(const T& x) const { return softplus(x); }
  T inverse(const T& y) const { return y + log1mexp<T>(-y); }
  T log_jacobian(const T& y) const { return -log1mexp<T>(-y); }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_BIJECTOR(softplus, SoftplusBijector)

mixden::Bijector mixden::Bijector::softplus() { return Bijector(detail::transforming("softplus")); }

#include "distributions/bijectors/scalar_bijector.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct ExpBijector {
  static constexpr BijectorTraits traits{.range = {0, inf}};

  T forward(const T& x) const { return exp(x); }
  T inverse(const T& y) const { return log(y); }
  T log_jacobian(const T& y) const { return -log(y); }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_BIJECTOR(exp, ExpBijector)

mixden::Bijector mixden::Bijector::exp() { return Bijector(detail::transforming("exp")); }

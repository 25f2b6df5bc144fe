#include "distributions/bijectors/scalar_bijector.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct SigmoidBijector {
  static constexpr BijectorTraits traits{.range = {0, 1}};

  T forward(const T& x) const { return sigmoid(x); }
  T inverse(const T& y) const { return log(y) - log1p(-y); }
  T log_jacobian(const T& y) const { return -log(y) - log1p(-y); }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_BIJECTOR(sigmoid, SigmoidBijector)

mixden::Bijector mixden::Bijector::sigmoid() { return Bijector(detail::transforming("sigmoid")); }

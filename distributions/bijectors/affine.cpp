#include "distributions/bijectors/scalar_bijector.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct AffineBijector {
  // This bijector restores a target's units, and float32 could not hold a small spread about a large shift.
  static constexpr BijectorTraits traits{.is_straight = true, .is_precise = true};
  static constexpr std::array fields{BijectorField{"shift", domains::finite},
                                     BijectorField{"scale", domains::positive}};
  T shift;
  T scale;

  T forward(const T& x) const { return shift + scale * x; }
  T inverse(const T& y) const { return (y - shift) / scale; }
  T log_jacobian(const T&) const { return -log(scale); }
  T stretch() const { return scale; }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_BIJECTOR(affine, AffineBijector)

mixden::Affine::Affine(const Distribution& base, const Tensor& shift, const Tensor& scale)
    : Distribution(detail::make_affine({"affine", {{"shift", shift}, {"scale", scale}}, {base}})) {}

mixden::Bijector mixden::Bijector::affine(const Tensor& shift, const Tensor& scale) {
  const bool mirrors = detail::is_known_within(scale, {-INFINITY, 0, false, false, "negative"});
  return Bijector([=](const Distribution& base) {
    return mirrors ? Affine(detail::transforming("negate")(base), shift, -scale) : Affine(base, shift, scale);
  });
}

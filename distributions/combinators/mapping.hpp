#pragma once

#include <array>
#include <cfloat>
#include <string_view>

#include "distributions/numerics/formulas.hpp"

namespace mixden::detail {

/// The elementary bijectors. Only `negate` decreases.
enum class Curve { affine, negate, exp, softplus, sigmoid, tanh };
inline constexpr std::array<std::string_view, 6> curve_names{"affine", "negate", "exp", "softplus", "sigmoid", "tanh"};
/// Throws DataError for an unknown name.
Curve curve_named(std::string_view name);

/// Parameters: shift and scale, which only `affine` uses, then those of the base.
LawPointer transformed_law(Curve curve, LawPointer base);

namespace formulas {

template <class T>
struct Mapping {
  Curve curve;
  T shift;
  T scale;

  bool is_straight() const { return curve == Curve::affine || curve == Curve::negate; }
  Tail tail_of_base(Tail tail) const { return curve == Curve::negate ? mirrored(tail) : tail; }

  T forward(const T& x) const {
    switch (curve) {
      case Curve::affine:
        return shift + scale * x;
      case Curve::negate:
        return 0.0 - x;
      case Curve::exp:
        return exp(x);
      case Curve::softplus:
        return softplus(x);
      case Curve::sigmoid:
        return sigmoid(x);
      default:
        return tanh(x);
    }
  }

  /// Infinite beyond the range of `forward`. With `snap`, the image of a whole number leads back to exactly that
  /// number, where a mass may lie.
  T inverse(const T& y, bool snap) const {
    T x = plain_inverse(y);
    if (!snap) return x;
    const T whole = floor(x + 0.5);
    // The second case allows for the rounding of bijectors further out in a chain.
    const T miss = abs(forward(whole) - y);
    return where(miss <= where(abs(x - whole) < 1e-9, 1e-12, 2 * DBL_EPSILON) * abs(y), whole, x);
  }

  /// The logarithm of the slope of the inverse, inside the range.
  T log_jacobian(const T& y) const {
    switch (curve) {
      case Curve::affine:
        return -log(scale);
      case Curve::negate:
        return 0.0;
      case Curve::exp:
        return -log(y);
      case Curve::softplus:
        return -log1mexp<T>(-y);
      case Curve::sigmoid:
        return -log(y) - log1p(-y);
      default:
        return -log1p(y) - log1p(-y);
    }
  }

  T plain_inverse(const T& y) const {
    if (is_straight()) return curve == Curve::affine ? (y - shift) / scale : 0.0 - y;
    const T inside = minimum(maximum(y, curve == Curve::tanh ? -1.0 : 0.0),
                             curve == Curve::sigmoid || curve == Curve::tanh ? 1.0 : inf);
    switch (curve) {
      case Curve::exp:
        return log(inside);
      case Curve::softplus:
        return inside + log1mexp<T>(-inside);
      case Curve::sigmoid:
        return log(inside) - log1p(-inside);
      default:
        return 0.5 * (log1p(inside) - log1p(-inside));
    }
  }
};

}  // namespace formulas
}  // namespace mixden::detail

#include "onnx/special.hpp"

#include <cmath>
#include <numbers>
#include <span>

#include "kernels/series.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail::onnx {
namespace {

using std::numbers::pi;

/// Horner's rule; the coefficient of the highest power comes first.
Tensor polynomial(const Tensor& x, std::span<const double> coefficients) {
  Tensor total = coefficients[0];
  for (const double coefficient : coefficients.subspan(1)) total = total * x + coefficient;
  return total;
}

// In log1p and expm1, the quotient undoes the rounding of u (Kahan).
Tensor plain_log1p(const Tensor& x) {
  const Tensor u = 1.0 + x;
  return where(equal(u, 1.0), x, log(u) * where(x < 1.0, x / (u - 1.0), 1.0));
}

Tensor plain_expm1(const Tensor& x) {
  const Tensor u = exp(x);
  return where(equal(u, 1.0), x, (u - 1.0) * where(abs(x) < 1.0, x / log(u), 1.0));
}

Tensor plain_log1pmx(const Tensor& x) {
  const Tensor s = x / (2.0 + x);
  return where(abs(x) < series::log1pmx_below, s * (square(s) * polynomial(square(s), series::atanh_rest) - x),
               where(equal(x, INFINITY), -x, plain_log1p(x) - x));
}

/// (1 + 2x) erfcx(x) varies little, and is smooth in t = (x − k) / (x + k) (Shepherd and Laframboise, 1981). So this
/// interpolates the library's own function at Chebyshev's points in t, and sums the series by Clenshaw's recurrence.
Tensor plain_erfcx(const Tensor& x) {
  constexpr double k = 3.75;
  constexpr int terms = 22;
  const auto coefficient = [&](int order) {
    double total = 0;
    for (int i = 0; i < terms; ++i) {
      const double angle = pi * (i + 0.5) / terms;
      const double point = k * (1 + std::cos(angle)) / (1 - std::cos(angle));
      total += (1 + 2 * point) * evaluate(Map::erfcx, point, 0, 0) * std::cos(order * angle);
    }
    return 2 * total / terms;
  };
  const Tensor twice_t = 2.0 - 4 * k / (x + k);
  Tensor next = 0.0;
  Tensor after = 0.0;
  for (int order = terms - 1; order > 0; --order)
    after = std::exchange(next, twice_t * next + (coefficient(order) - after));
  return where(x < 0.0, NAN, (0.5 * (twice_t * next + coefficient(0)) - after) / (1.0 + 2.0 * x));
}

Tensor plain_erfc(const Tensor& x) {
  const Tensor tail = exp(-square(x)) * plain_erfcx(abs(x));
  return where(x < 0.0, 2.0 - tail, tail);
}

// Stirling's series serves from `reach` on. Below that, Γ(x + 1) = x Γ(x) takes the argument there.
constexpr int reach = series::stirling_from;

Tensor stirling_series(const Tensor& x) { return polynomial(1.0 / square(x), series::stirling) / x; }
Tensor derivative_series(const Tensor& x) {
  return polynomial(1.0 / square(x), series::stirling_derivative) / square(x);
}
Tensor leading_terms(const Tensor& x) { return (x - 0.5) * (log(x) - 1.0) + (half_log_two_pi - 0.5); }

Tensor plain_lgamma(const Tensor& x) {
  Tensor product = x;
  for (int i = 1; i < reach; ++i) product = product * (x + i);
  const Tensor z = where(x < reach, x + reach, x);
  return where(x < 0.0, NAN, leading_terms(z) + stirling_series(z) - where(x < reach, log(product), 0.0));
}

Tensor plain_stirling(const Tensor& x) {
  return where(x < reach, where(equal(x, 0.0), INFINITY, plain_lgamma(x) - leading_terms(x)), stirling_series(x));
}

Tensor plain_digamma(const Tensor& x) {
  Tensor steps = 1.0 / abs(x);
  for (int i = 1; i < reach; ++i) steps = steps + 1.0 / (x + i);
  const Tensor z = where(x < reach, x + reach, x);
  return where(x < 0.0, NAN, log(z) - 0.5 / z + derivative_series(z) - where(x < reach, steps, 0.0));
}

Tensor plain_stirling_derivative(const Tensor& x) {
  return where(x < reach, where(equal(x, 0.0), -INFINITY, plain_digamma(x) - log(x) + 0.5 / x), derivative_series(x));
}

}  // namespace

Tensor spelt_out(Map map, const Tensors& arguments) {
  const Tensor& x = arguments[0];
  // For functions whose terms would cancel in float32.
  const auto in_float64 = [&](Tensor (*function)(const Tensor&)) {
    return cast(function(cast(x, float64)), x.dtype());
  };
  switch (map) {
    case Map::chain:
      return where(x, x * arguments[1], 0.0);
    case Map::sigmoid:
      return 1.0 / (1.0 + exp(-x));
    case Map::softplus:
      return relu(x) + plain_log1p(exp(-abs(x)));
    case Map::elu:
      return where(x < 0.0, plain_expm1(x), x);
    case Map::log1p:
      return plain_log1p(x);
    case Map::expm1:
      return plain_expm1(x);
    case Map::cos:
      return in_float64([](const Tensor& angle) { return sin(angle + pi / 2); });
    case Map::log1pmx:
      return in_float64(plain_log1pmx);
    case Map::erfc:
      return in_float64(plain_erfc);
    case Map::erfcx:
      return in_float64(plain_erfcx);
    case Map::lgamma:
      return in_float64(plain_lgamma);
    case Map::digamma:
      return in_float64(plain_digamma);
    case Map::stirling:
      return in_float64(plain_stirling);
    case Map::stirling_derivative:
      return in_float64(plain_stirling_derivative);
    default:
      return {};
  }
}

}  // namespace mixden::detail::onnx

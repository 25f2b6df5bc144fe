// The functions of tensors that are made of other operations.
#include <cmath>
#include <numbers>

#include "core/shapes.hpp"
#include "graph/operations/random.hpp"
#include "mixden/operations.hpp"

namespace mixden {

using detail::make_map;
using detail::Map;

Tensor operator>(const Tensor& a, const Tensor& b) { return b < a; }
Tensor operator>=(const Tensor& a, const Tensor& b) { return b <= a; }

Tensor pow(const Tensor& base, const Tensor& exponent) { return exp(make_map(Map::chain, {exponent, log(base)})); }

Tensor linear(const Tensor& x) { return x; }
Tensor leaky_relu(const Tensor& x) { return maximum(x, 0.2 * x); }
Tensor gelu(const Tensor& x) { return 0.5 * x * erfc(x * (-std::numbers::sqrt2 / 2)); }
Tensor silu(const Tensor& x) { return x * sigmoid(x); }

Tensor selu(const Tensor& x) {
  // The fixed point of Klambauer et al., 2017.
  constexpr double scale = 1.0507009873554805;
  constexpr double alpha = 1.6732632423543772;
  return elu(x) * where(x < 0.0, scale * alpha, scale);
}

namespace {

/// What to subtract before exponentiating: the largest element, unless it is infinite.
Tensor safe_shift(const Tensor& x) {
  const Tensor largest = stop_gradient(max(x));
  return where(abs(largest) < INFINITY, largest, 0.0);
}

}  // namespace

Tensor sum_all(const Tensor& x) { return x.size() == 1 ? reshape(x, {}) : sum(flatten(x)); }

Tensor mean(const Tensor& x, int axis) {
  return sum(x, axis) / x.shape()[detail::positive_axis(axis, x.shape(), "mean")];
}

Tensor logsumexp(const Tensor& x, int axis) {
  const Tensor terms = move_axis(x, detail::positive_axis(axis, x.shape(), "logsumexp"), -1);
  const Tensor shift = safe_shift(terms);
  return shift + log(sum(exp(terms - expand_dims(shift, -1))));
}

Tensor log_softmax(const Tensor& x) {
  const Tensor shifted = x - expand_dims(safe_shift(x), -1);
  return shifted - expand_dims(log(sum(exp(shifted))), -1);
}

Tensor softmax(const Tensor& x) {
  const Tensor weights = exp(x - expand_dims(safe_shift(x), -1));
  return weights / expand_dims(sum(weights), -1);
}

Tensor random_uniform(const Shape& shape, DType dtype) {
  return detail::make_node<detail::ops::Random>({}, dtype, shape);
}

Tensor random_normal(const Shape& shape, DType dtype) {
  const Tensor radius = sqrt(-2.0 * log(random_uniform(shape, dtype)));
  return radius * cos(2 * std::numbers::pi * random_uniform(shape, dtype));
}

}  // namespace mixden

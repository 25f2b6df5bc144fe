#include <cmath>
#include <numbers>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/node.hpp"
#include "mixden/operations.hpp"

namespace mixden {

using detail::make_map;
using detail::make_node;
using detail::Map;
using detail::Op;

Tensor operator-(const Tensor& x) { return make_map(Map::negate, {x}); }
Tensor operator+(const Tensor& a, const Tensor& b) { return make_map(Map::add, {a, b}); }
Tensor operator-(const Tensor& a, const Tensor& b) { return make_map(Map::subtract, {a, b}); }
Tensor operator*(const Tensor& a, const Tensor& b) { return make_map(Map::multiply, {a, b}); }
Tensor operator/(const Tensor& a, const Tensor& b) { return make_map(Map::divide, {a, b}); }
Tensor maximum(const Tensor& a, const Tensor& b) { return make_map(Map::maximum, {a, b}); }
Tensor minimum(const Tensor& a, const Tensor& b) { return make_map(Map::minimum, {a, b}); }

Tensor operator<(const Tensor& a, const Tensor& b) { return make_map(Map::less, {a, b}); }
Tensor operator<=(const Tensor& a, const Tensor& b) { return make_map(Map::less_equal, {a, b}); }
Tensor operator>(const Tensor& a, const Tensor& b) { return b < a; }
Tensor operator>=(const Tensor& a, const Tensor& b) { return b <= a; }
Tensor equal(const Tensor& a, const Tensor& b) { return make_map(Map::equal, {a, b}); }
Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  return make_map(Map::where, {condition, yes, no});
}

Tensor abs(const Tensor& x) { return make_map(Map::abs, {x}); }
Tensor floor(const Tensor& x) { return make_map(Map::floor, {x}); }
Tensor square(const Tensor& x) { return make_map(Map::square, {x}); }
Tensor sqrt(const Tensor& x) { return make_map(Map::sqrt, {x}); }
Tensor exp(const Tensor& x) { return make_map(Map::exp, {x}); }
Tensor expm1(const Tensor& x) { return make_map(Map::expm1, {x}); }
Tensor log(const Tensor& x) { return make_map(Map::log, {x}); }
Tensor log1p(const Tensor& x) { return make_map(Map::log1p, {x}); }
Tensor sin(const Tensor& x) { return make_map(Map::sin, {x}); }
Tensor cos(const Tensor& x) { return make_map(Map::cos, {x}); }
Tensor erfc(const Tensor& x) { return make_map(Map::erfc, {x}); }
Tensor lgamma(const Tensor& x) { return make_map(Map::lgamma, {x}); }
Tensor digamma(const Tensor& x) { return make_map(Map::digamma, {x}); }

Tensor pow(const Tensor& base, const Tensor& exponent) { return exp(make_map(Map::chain, {exponent, log(base)})); }

Tensor linear(const Tensor& x) { return x; }
Tensor relu(const Tensor& x) { return make_map(Map::relu, {x}); }
Tensor leaky_relu(const Tensor& x) { return maximum(x, 0.2 * x); }
Tensor elu(const Tensor& x) { return make_map(Map::elu, {x}); }
Tensor gelu(const Tensor& x) { return 0.5 * x * erfc(x * (-std::numbers::sqrt2 / 2)); }
Tensor silu(const Tensor& x) { return x * sigmoid(x); }
Tensor tanh(const Tensor& x) { return make_map(Map::tanh, {x}); }
Tensor sigmoid(const Tensor& x) { return make_map(Map::sigmoid, {x}); }
Tensor softplus(const Tensor& x) { return make_map(Map::softplus, {x}); }

Tensor selu(const Tensor& x) {
  // The fixed point of Klambauer et al., 2017.
  constexpr double scale = 1.0507009873554805;
  constexpr double alpha = 1.6732632423543772;
  return elu(x) * where(x < 0.0, scale * alpha, scale);
}

namespace {

Tensor axis_last(const Tensor& x, int axis, std::string_view what) {
  return move_axis(x, detail::positive_axis(axis, x.shape(), what), -1);
}

/// What to subtract before exponentiating: the largest element, unless it is infinite.
Tensor safe_shift(const Tensor& x) {
  const Tensor largest = stop_gradient(max(x));
  return where(abs(largest) < INFINITY, largest, 0.0);
}

}  // namespace

Tensor sum(const Tensor& x, int axis) { return make_node(Op::sum, {axis_last(x, axis, "sum")}); }
Tensor max(const Tensor& x, int axis) { return make_node(Op::max, {axis_last(x, axis, "max")}); }
Tensor sum_all(const Tensor& x) { return x.size() == 1 ? reshape(x, {}) : sum(flatten(x)); }

Tensor mean(const Tensor& x, int axis) {
  return sum(x, axis) / x.shape()[detail::positive_axis(axis, x.shape(), "mean")];
}

Tensor logsumexp(const Tensor& x, int axis) {
  const Tensor terms = axis_last(x, axis, "logsumexp");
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

Tensor matmul(const Tensor& x, const Tensor& matrix) {
  if (x.rank() == 0 || matrix.rank() != 2 || x.shape().back() != matrix.shape()[0]) {
    detail::fail<ShapeError>("matmul: cannot multiply shape {} by shape {}", to_string(x.shape()),
                             to_string(matrix.shape()));
  }
  if (matrix.is_per_row()) return sum(expand_dims(x, -1) * matrix, -2);
  const DType dtype = detail::common_dtype({x, matrix});
  return make_node(Op::matmul, {cast(x, dtype), cast(matrix, dtype)});
}

Tensor stop_gradient(const Tensor& x) { return make_node(Op::stop_gradient, {x}); }

Tensor refuse_gradient(const Tensor& x, const std::string& reason) {
  return make_node(Op::stop_gradient, {x}, {.name = reason.empty() ? "it was refused" : reason});
}

Tensor random_uniform(const Shape& shape, DType dtype) {
  return make_node(Op::random, {}, {.dtype = dtype, .shape = shape});
}

Tensor random_normal(const Shape& shape, DType dtype) {
  const Tensor radius = sqrt(-2.0 * log(random_uniform(shape, dtype)));
  return radius * cos(2 * std::numbers::pi * random_uniform(shape, dtype));
}

Tensor when_training(const Tensor& training, const Tensor& inference) {
  const DType dtype = detail::common_dtype({training, inference});
  const Shape shape = detail::broadcast_shapes(training.shape(), inference.shape(), "when_training");
  const auto fit = [&](const Tensor& branch) {
    const Tensor fitted = broadcast_to(cast(branch, dtype), shape);
    return training.is_per_row() || inference.is_per_row() ? detail::with_rows(fitted) : fitted;
  };
  if (inference.is_per_row() && !inference.is_traced()) return fit(inference);
  // Spreading makes the choice traced, so that a choice between literals is not made at once.
  const bool literal = detail::is_literal(training) && detail::is_literal(inference);
  return make_node(Op::when_training, {literal ? detail::with_rows(fit(training)) : fit(training),
                                       literal ? detail::with_rows(fit(inference)) : fit(inference)});
}

}  // namespace mixden

#pragma once

#include <string>
#include <vector>

#include "mixden/tensor.hpp"

// Operations act within each row. Shapes broadcast as in NumPy, a negative axis counts from the end, and float32 with
// float64 gives float64. Shapes, axes and indices that do not fit are a ShapeError.
namespace mixden {

Tensor operator-(const Tensor& x);
Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);

/// Comparisons give 1 or 0. A tensor has no `bool`: branch with `where`.
Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
Tensor operator>(const Tensor& a, const Tensor& b);
Tensor operator>=(const Tensor& a, const Tensor& b);
Tensor equal(const Tensor& a, const Tensor& b);
/// `yes` where the condition is not 0, else `no`. The branch not taken adds 0 to gradients, even if it is NaN.
Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no);

Tensor abs(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor square(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
/// The base must not be negative.
Tensor pow(const Tensor& base, const Tensor& exponent);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor erfc(const Tensor& x);
/// log Γ(x) and its derivative, for x that is not negative. `digamma` has no gradient.
Tensor lgamma(const Tensor& x);
Tensor digamma(const Tensor& x);

/// Activations, as in Keras. `linear` gives x itself.
Tensor linear(const Tensor& x);
Tensor relu(const Tensor& x);
/// With Keras's slope of 0.2 below zero.
Tensor leaky_relu(const Tensor& x);
Tensor elu(const Tensor& x);
Tensor selu(const Tensor& x);
/// The exact form, x Φ(x).
Tensor gelu(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor softplus(const Tensor& x);
/// Over the last axis.
Tensor softmax(const Tensor& x);
Tensor log_softmax(const Tensor& x);

/// Reductions remove one axis.
Tensor sum(const Tensor& x, int axis = -1);
Tensor mean(const Tensor& x, int axis = -1);
Tensor max(const Tensor& x, int axis = -1);
Tensor logsumexp(const Tensor& x, int axis = -1);
/// The sum of all elements of each row.
Tensor sum_all(const Tensor& x);

/// Multiplies the vectors along the last axis of `x` by an (inputs, outputs) matrix. As in NumPy, further axes of
/// `matrix` make it a batch: [b, m, k] times [b, k, n] is [b, m, n]. Either may be shared or per-row.
Tensor matmul(const Tensor& x, const Tensor& matrix);

Tensor cast(const Tensor& x, DType dtype);
/// One extent may be −1, and is then worked out.
Tensor reshape(const Tensor& x, Shape shape);
Tensor flatten(const Tensor& x);
Tensor expand_dims(const Tensor& x, int axis);
Tensor broadcast_to(const Tensor& x, const Shape& shape);
Tensor move_axis(const Tensor& x, int from, int to);
/// The given positions along an axis.
Tensor gather(const Tensor& x, const std::vector<int>& indices, int axis = -1);
/// Looks up a row of a shared table for each of the `indices`, which may differ from row to row: [n, w] and [f] give
/// [f, w]. An index that is not a whole number from 0 to n − 1 is a DataError when its row is computed. A training step
/// reads and moves only the rows that its batch looked up, unless the table has a penalty or another use.
Tensor take(const Tensor& table, const Tensor& indices);
/// Positions `begin` to `end` − 1 along an axis.
Tensor slice(const Tensor& x, int begin, int end, int axis = -1);
/// One position along an axis, which is removed.
Tensor select(const Tensor& x, int index, int axis = -1);
/// Joins tensors along an existing axis (`concatenate`) or a new one (`stack`). The other axes broadcast.
Tensor concatenate(const std::vector<Tensor>& parts, int axis = -1);
Tensor stack(const std::vector<Tensor>& parts, int axis = -1);

/// The same value, treated as a constant by gradients.
Tensor stop_gradient(const Tensor& x);
/// The same value; asking for a gradient through it is an error that gives `reason`.
Tensor refuse_gradient(const Tensor& x, const std::string& reason);

/// Traced noise, drawn afresh for every row and step. Uniform noise is never exactly 0 or 1.
Tensor random_uniform(const Shape& shape, DType dtype = float32);
Tensor random_normal(const Shape& shape, DType dtype = float32);
/// `training` while gradients are computed, `inference` otherwise.
Tensor when_training(const Tensor& training, const Tensor& inference);

}  // namespace mixden

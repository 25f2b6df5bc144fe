#pragma once

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// A dense layer's shared operands.
struct Weights {
  /// The weight matrix, row-major: (inputs, outputs), or (outputs, inputs) if `transposed`.
  const void* kernel;
  bool transposed;
  /// May be null.
  const void* bias;
  /// A one-argument map kernel that is applied to the outputs while they are in cache. May be null.
  LineKernel activation;
  /// The kernel as `pack` lays it out. May be null.
  const void* packed = nullptr;
};

/// One row's inputs and outputs, each in a run that is padded as a Buffer is.
struct RowOperands {
  const void* x;
  int inputs;
  void* y;
  int outputs;
};

/// Matrix products over one item of lines. Every output is one chain of multiply-adds in the order of the inputs, so
/// with finite weights a row's result does not depend on how many rows go with it. `scratch` holds `product_scratch`
/// elements.
struct Products {
  /// output[o] = activation(bias[o] + Σᵢ input[i] · kernel(i, o)).
  void (*dense)(const Lines& lines, const Weights& weights, void* scratch);
  /// totals(i, o) = Σ over rows of input[i] · output[o], plus the old total if `adds`. Both sets of lines are only
  /// read. It may write up to a vector past the totals.
  void (*outer_rows)(const Lines& lines, void* totals, bool adds, void* scratch);
  /// As `dense`, for one row and a weight matrix that is not transposed.
  void (*dense_row)(const RowOperands& row, const Weights& weights);
  /// Copies a weight matrix into the order in which `dense` reads it. That pays if it is too large for the cache.
  void (*pack)(const void* kernel, int inputs, int outputs, void* packed);
};

/// The most outputs that `outer_rows` transposes at once.
inline constexpr int widest_band = 512;

std::size_t product_scratch(int inputs, int outputs);

const Products& products(DType dtype);

}  // namespace mixden::detail

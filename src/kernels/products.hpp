#pragma once

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// A dense layer's shared operands.
struct Weights {
  /// Row-major, (inputs, outputs); or (outputs, inputs) if `transposed`.
  const void* kernel;
  bool transposed;
  /// May be null.
  const void* bias;
  /// A one-argument map kernel that is applied to the outputs while they are in cache. May be null.
  LineKernel activation;
};

/// Matrix products over one item of lines. Every output is one chain of multiply-adds in the order of the inputs, so
/// a row's result does not depend on how many rows go with it. `scratch` holds `product_scratch` elements.
struct Products {
  /// output[o] = activation(bias[o] + Σᵢ input[i] · kernel(i, o)).
  void (*dense)(const Lines& lines, const Weights& weights, void* scratch);
  /// totals(i, o) += Σ over rows of input[i] · output[o]. Both sets of lines are only read.
  void (*outer_rows)(const Lines& lines, void* totals, void* scratch);
};

std::size_t product_scratch(int outputs);

const Products& products(DType dtype);

}  // namespace mixden::detail

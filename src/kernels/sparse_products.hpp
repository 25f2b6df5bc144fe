#pragma once

#include "kernels/products.hpp"

namespace mixden::detail {

/// The products of `Products` for inputs of which half or more are 0, as after a ReLU. They skip those terms, and so
/// give the same numbers from finite weights. `scratch` holds `sparse_scratch` elements.
struct SparseProducts {
  /// `weights.packed` must come from the `pack` below.
  void (*dense)(const Lines& lines, const Weights& weights, void* scratch);
  void (*outer_rows)(const Lines& lines, void* totals, bool adds, void* scratch);
  /// `packed` has room for the outputs rounded up to whole vectors.
  void (*pack)(const void* kernel, int inputs, int outputs, bool transposed, void* packed);
  /// With fewer outputs, each multiply-add would wait for the one before.
  int fewest_outputs;
  /// With fewer inputs, `dense` does not repay its transpositions and its packing.
  int fewest_inputs;
};

/// The elements of scratch that `dense` needs. `outer_rows` needs `sparse_scratch(0)`.
std::size_t sparse_scratch(int inputs);

/// Null except for AVX2 and AVX-512, where these products have been measured to pay.
const SparseProducts* sparse_products(DType dtype);

}  // namespace mixden::detail

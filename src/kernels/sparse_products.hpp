#pragma once

#include "kernels/products.hpp"

namespace mixden::detail {

/// The products of `Products` for inputs of which half or more are 0, as after a ReLU. They skip those terms, and so
/// give the same numbers from finite weights. `scratch` holds `sparse_scratch` elements.
struct SparseProducts {
  /// It needs the kernel as this `pack` lays it out.
  void (*dense)(const Lines& lines, const Weights& weights, void* scratch);
  void (*outer_rows)(const Lines& lines, void* totals, bool adds, void* scratch);
  /// `packed` has room for the outputs rounded up to whole vectors.
  void (*pack)(const void* kernel, int inputs, int outputs, bool transposed, void* packed);
  /// With fewer, each multiply-add would wait for the one before.
  int fewest_outputs;
  /// With fewer, `dense` does not repay its transpositions and its packing.
  int fewest_inputs;
};

/// `outer_rows` needs that of no inputs.
std::size_t sparse_scratch(int inputs);

/// Null except for AVX2 and AVX-512, where they have been measured to pay.
const SparseProducts* sparse_products(DType dtype);

}  // namespace mixden::detail

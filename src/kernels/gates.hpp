#pragma once

#include <cstdint>

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// Dropout. Row r of an item is multiplied by `gain`, or becomes 0 if `noise_at(keys[r], item)` is below `rate`.
struct Dropping {
  double rate = 0;
  double gain = 1;
};

/// `keys` holds the noise key of each of `tile_rows` rows.
using DropKernel = void (*)(const Lines& lines, const std::uint64_t* keys, Dropping dropping);

/// A layer's activation and dropout, in one pass. An item has one input, whose line an output may overwrite.
struct Gates {
  /// x · sigmoid(x).
  LineKernel silu;
  /// These three have two outputs: the result, and its derivative by the input.
  LineKernel silu_and_slope;
  DropKernel dropout;
  DropKernel silu_and_dropout;
};

const Gates& gates(DType dtype);

}  // namespace mixden::detail

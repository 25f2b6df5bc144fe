#pragma once

#include <cstdint>

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// An item whose `noise_at(keys[r], item)` is below `rate` gives 0. The others are multiplied by `gain`.
struct Dropping {
  double rate = 0;
  double gain = 1;
};

/// There are `tile_rows` keys.
using DropKernel = void (*)(const Lines& lines, const std::uint64_t* keys, Dropping dropping);

/// What follows a layer's product, in one pass. An item has one input, and an output may take its line.
struct Gates {
  /// x · sigmoid(x).
  LineKernel silu;
  /// These give the result, and then its slope.
  LineKernel silu_and_slope;
  DropKernel dropout;
  DropKernel silu_and_dropout;
};

const Gates& gates(DType dtype);

}  // namespace mixden::detail

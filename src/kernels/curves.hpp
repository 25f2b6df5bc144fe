#pragma once

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// How many piecewise-linear curves share their knots. Their values at one knot make a short vector.
inline constexpr int curve_width = 4;

/// Kernels for one item. For a single row they touch only the first lane.
struct Curves {
  /// From a number to its place among so many ascending knots: the span that holds it, as the bits of an integer, and
  /// how far along that it lies, from 0 to 1.
  void (*locate)(const Lines& lines, void* knots, int count);
  /// From a place to the curves' values there. `values` has a row for each knot.
  void (*interpolate)(const Lines& lines, void* values, int count);
  /// The inputs are a place and the gradients by the values there. Adds those by the knots' values to `totals`.
  void (*distribute)(const Lines& lines, void* totals, int count);
};

const Curves& curve_kernels(DType dtype);

}  // namespace mixden::detail

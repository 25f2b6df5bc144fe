#pragma once

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// How many piecewise-linear curves share their knots. Their values at one knot make a short vector.
inline constexpr int curve_width = 4;

/// Kernels for curves with `count` knots, on one item. For a single row they touch only the first lane.
struct Curves {
  /// Gives a number's place among ascending knots, as two lines: the index of the span that holds the number, as the
  /// bits of an integer, and how far along that span it lies, from 0 to 1.
  void (*locate)(const Lines& lines, void* knots, int count);
  /// Gives the curves' values at a place. `values` has a row of `curve_width` for each knot.
  void (*interpolate)(const Lines& lines, void* values, int count);
  /// The gradient of `interpolate`. Its inputs are a place and the gradients by the curves' values there. It adds the
  /// gradients by the knots' values to `totals`.
  void (*distribute)(const Lines& lines, void* totals, int count);
};

const Curves& curve_kernels(DType dtype);

}  // namespace mixden::detail

#pragma once

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// Kernels for one element type on the best instruction set. Arrays must be padded as a Buffer is.
struct Reductions {
  /// Each item's output is the sum of its inputs, from first to last.
  LineKernel sum;
  /// Each item's output is the largest of its inputs, or NaN if any of them is NaN.
  LineKernel max;
  /// Each item's inputs are pairs, and its output is the sum of their products, from first to last.
  LineKernel dot;
  /// Converts each item's input, which has the other element type, to this one.
  LineKernel convert;
  /// Sets every row of line i to `values[i]`.
  void (*spread)(const Lines& lines, const void* values);
  /// Adds the sum over the rows of line i to `totals[i]`.
  void (*sum_rows)(const Lines& lines, void* totals);
  double (*total)(const void* values, std::size_t count);
  double (*total_of_squares)(const void* values, std::size_t count);
  bool (*all_finite)(const void* values, std::size_t count);
};

const Reductions& reductions(DType dtype);

}  // namespace mixden::detail

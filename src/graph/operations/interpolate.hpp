#pragma once

#include "kernels/curves.hpp"
#include "mixden/tensor.hpp"

namespace mixden::detail {

/// Piecewise-linear curves, `curve_width` of them for each element of the vector `x`, and level beyond their ends.
/// `knots` is a constant with an ascending row for each element; a row with fewer knots repeats its last. `values` is
/// shared, and has the curves' values at each knot.
Tensor interpolate(const Tensor& x, const Tensor& knots, const Tensor& values);

}  // namespace mixden::detail

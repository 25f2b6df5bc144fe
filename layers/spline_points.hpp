#pragma once

#include "distributions/bijectors/spline.hpp"

namespace mixden::detail {

/// How many outputs a spline takes: the raw widths of its bins, their raw heights, and the raw slope at each point.
/// Throws ArgumentError for too few or too many bins.
int spline_outputs(int bins);

struct SplineEnd {
  /// The end's x, which is also its y.
  Tensor place;
  /// Where this is 0 the slope is 1, so that the spline runs on into the identity without a kink.
  Tensor is_slope_free;
};

/// The spline of the outputs on the last axis, in at least this precision. Outputs of 0 give about the identity.
Spline spline_from(const Tensor& outputs, const SplineEnd& low, const SplineEnd& high, DType dtype = float32);

}  // namespace mixden::detail

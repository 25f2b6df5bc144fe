#pragma once

#include "mixden/distribution.hpp"

namespace mixden::detail::onnx {

struct MeanAndVariance {
  Tensor mean;
  Tensor variance;
};

/// The moments of a scalar family, which may be truncated, shifted and scaled, in plain operations. The library's own
/// quadrature adapts to each row, which a graph cannot, so these are rules with a fixed number of points. Both are
/// empty for a distribution that those rules are not known to suit.
MeanAndVariance moments_by_quadrature(const Distribution& distribution);

}  // namespace mixden::detail::onnx

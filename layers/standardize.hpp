#pragma once

#include "mixden/layers.hpp"

namespace mixden::detail {

/// A checked Scaling, as state that is saved.
struct ScalingBuffers {
  explicit ScalingBuffers(const Scaling& scaling);

  Parameter mean;
  Parameter stddev;
};

/// The part of a scaling that a family allows. With `scale`, the root mean square replaces the mean and deviation,
/// since a shift would leave the support. An invalid scaling stays invalid, for ScalingBuffers to refuse.
Scaling limited_to(TargetScaling allowed, Scaling scaling);

}  // namespace mixden::detail

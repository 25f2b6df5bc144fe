#pragma once

#include "mixden/layers.hpp"

namespace mixden::detail {

/// A checked Scaling, as state that is saved.
struct ScalingBuffers {
  explicit ScalingBuffers(const Scaling& scaling);

  Parameter mean;
  Parameter stddev;
};

/// As much of a scaling as a family allows: a shift would take positive values out of theirs. One that is not valid
/// stays so, for ScalingBuffers to refuse.
Scaling limited_to(TargetScaling allowed, Scaling scaling);

}  // namespace mixden::detail

#pragma once

#include "mixden/layers.hpp"

namespace mixden::detail {

/// A checked Scaling, as state that is saved.
struct ScalingBuffers {
  explicit ScalingBuffers(const Scaling& scaling);

  Parameter mean;
  Parameter stddev;
};

}  // namespace mixden::detail

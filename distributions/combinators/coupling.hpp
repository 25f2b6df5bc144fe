#pragma once

#include <functional>

#include "distributions/bijectors/spline.hpp"
#include "mixden/distribution.hpp"

namespace mixden::detail {

/// One step of a flow: a vector of densities, whose `moved` coordinates each pass through a spline that depends on the
/// others. `splines` runs once, on a traced float64 vector of those others. The splines must keep each coordinate's
/// support, so that the flow's is that of its first base.
Distribution coupling(const Distribution& base, const std::vector<int>& moved,
                      const std::function<Spline(const Tensor& others)>& splines);

}  // namespace mixden::detail

#pragma once

#include <cmath>
#include <vector>

#include "mixden/estimator_options.hpp"
#include "mixden/layers.hpp"

namespace mixden::detail {

/// Parses the option `bounds` into an interval for each target, which is infinite where the option gives none. Throws
/// ArgumentError for a wrong form.
std::vector<Interval> bounds_of(const EstimatorOptions& options);

inline bool is_bounded(Interval bounds) { return bounds.low > -INFINITY || bounds.high < INFINITY; }

/// Multiplies each weight of a mixture of multivariate normals, which is in standard `units`, by about the share of its
/// component that lies within the bounds. Bounds truncate each component and keep its weight. With these weights a
/// component fades as it leaves the box, which a network could otherwise learn only from the few rows near the edge.
Distribution weighted_by_share_within(const std::vector<Interval>& bounds, const Scaling& units,
                                      const Distribution& mixture);

}  // namespace mixden::detail

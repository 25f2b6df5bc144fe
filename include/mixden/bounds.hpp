#pragma once

#include <vector>

#include "mixden/layers.hpp"

namespace mixden::heads {

/// A head whose predictions lie within bounds, as `Bounded` describes. There is an interval for each coordinate, in the
/// target's own units, and either end may be infinite.
///
/// The distribution is in the target's units too, so pass the Scaling as `target` here, and none to the
/// DistributionLayer. Without `target`, a head for the whole line starts spread over each interval, or one unit away
/// from a single bound.
///
///     md::heads::bounded(md::heads::mixture(5, md::heads::multivariate_normal(2)), {{-1, 1}, {0, INFINITY}})
///
/// Throws ArgumentError unless each low end is below its high end, and ShapeError for too many or too few intervals.
Head bounded(const Head& head, const std::vector<Interval>& bounds, const Scaling& target = {});

}  // namespace mixden::heads

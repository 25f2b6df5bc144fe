#pragma once

#include <cmath>
#include <vector>

#include "mixden/estimator_options.hpp"

namespace mixden::detail {

/// For each target; infinite where the options give none. Throws ArgumentError for a wrong form.
std::vector<Interval> bounds_of(const EstimatorOptions& options);

inline bool is_bounded(Interval bounds) { return bounds.low > -INFINITY || bounds.high < INFINITY; }

}  // namespace mixden::detail

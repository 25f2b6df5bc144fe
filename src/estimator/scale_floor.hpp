#pragma once

#include "estimator/examples.hpp"

// A component that shrinks onto tied values raises the likelihood without predicting any better.
namespace mixden::detail {

/// The least standard deviation that a component of a target may have, in the target's units. The values ascend. With
/// `is_logarithmic`, for a log-normal, the floor stays far below the least value unless there are ties.
double scale_floor(const std::vector<double>& values, double deviation, bool is_logarithmic = false);

/// A warning for each target whose ties have drawn a component to the floor, or nearly.
std::vector<std::string> floor_warnings(const Model& model, const Examples& examples,
                                        const std::vector<std::string>& targets);

}  // namespace mixden::detail

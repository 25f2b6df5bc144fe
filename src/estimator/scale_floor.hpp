#pragma once

#include "estimator/examples.hpp"

// A component that shrinks onto tied values raises the likelihood without predicting any better.
namespace mixden::detail {

/// The least standard deviation that a component of a target may have, in the target's units. The values ascend. A
/// family for the logarithm needs it only against ties.
double scale_floor(const std::vector<double>& values, double deviation, bool is_logarithmic = false);

/// What a user should know of components that ties have drawn to the floor.
std::vector<std::string> floor_warnings(const Model& model, const Examples& examples,
                                        const std::vector<std::string>& targets);

}  // namespace mixden::detail

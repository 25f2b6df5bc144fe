#pragma once

#include "estimator/examples.hpp"

// A component that shrinks onto tied values raises the likelihood without predicting any better.
namespace mixden::detail {

/// The least standard deviation that a component of a target may have, in the target's units.
double scale_floor(std::vector<double> values);

/// What a user should know of components that ties have drawn to the floor.
std::vector<std::string> floor_warnings(const Model& model, const Examples& examples,
                                        const std::vector<std::string>& targets);

}  // namespace mixden::detail

#pragma once

#include "estimator/features.hpp"

// From a trunk's vector to the distribution of the targets, in their own units.
namespace mixden::detail {

/// `input` is the model's, and `widening` multiplies the components' spread outside training.
Layer output_layer(const Blueprint& blueprint, const Tensor& input, const Doubt& doubt, const Parameter& widening);

/// How many outputs the layer computes, or for a joint with networks of its own, how many would cost as much.
double output_width(const Blueprint& blueprint);

}  // namespace mixden::detail

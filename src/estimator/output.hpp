#pragma once

#include "estimator/features.hpp"

// From a trunk's vector to the distribution of the targets, in their own units.
namespace mixden::detail {

/// `input` is the model's, and `widening` multiplies the components' spread outside training.
Layer output_layer(const Blueprint& blueprint, const Tensor& input, const Doubt& doubt, const Parameter& widening);

/// The layer's cost, in outputs of a dense layer. It is their number, unless the joint has networks of its own.
double output_cost(const Blueprint& blueprint);

}  // namespace mixden::detail

#pragma once

#include "estimator/blueprint.hpp"

namespace mixden::detail {

/// The model's input, as the encoder fills it.
Tensor encoded_input(const Encoder& encoder);

/// How much wider a row's prediction must be, for how far its features lie beyond those of training. A network
/// knows nothing there, and does not show it.
struct Doubt {
  /// A factor on the spread; 1 within the range.
  Tensor factor = 1.0;
  /// In deviations of the target: how far it may have moved along the features' slopes. 0 within the range.
  Tensor drift = 0.0;
};

struct Reading {
  Features features;
  Doubt doubt;
};

/// Takes `encoded_input` apart into the features that a trunk sees, and the doubt that the head adds.
Reading read_features(const Blueprint& blueprint, const Tensor& input);

/// About the size of `Features::flat`.
int flat_width(const Encoder& encoder);

/// Extends the features' ranges in a model to those of the study, before the model trains on further rows.
void extend_ranges(const Model& model, const Study& study);

}  // namespace mixden::detail

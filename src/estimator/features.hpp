#pragma once

#include "estimator/blueprint.hpp"

namespace mixden::detail {

/// The model's input, as the encoder fills it.
Tensor encoded_input(const Encoder& encoder);

/// How much wider a row's prediction must be, for how far its features lie beyond those of training. A network
/// knows nothing there, and does not show it.
struct Doubt {
  /// 1 within the range.
  Tensor factor = 1.0;
  /// In deviations of the target: how far it may have moved along the features' slopes. 0 within the range.
  Tensor drift = 0.0;
};

struct Reading {
  Features features;
  Doubt doubt;
};

/// Takes that input apart.
Reading read_features(const Blueprint& blueprint, const Tensor& input);

/// About the size of `Features::flat`.
int flat_width(const Encoder& encoder);

/// Extends the ranges of a model that is to train on further rows.
void extend_ranges(const Model& model, const Study& study);

}  // namespace mixden::detail

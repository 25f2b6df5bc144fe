#pragma once

#include "data/encoder.hpp"
#include "mixden/layers.hpp"
#include "mixden/trunk.hpp"

namespace mixden::detail {

/// The model's input, as the encoder fills it.
Tensor encoded_input(const Encoder& encoder);

/// Takes that input apart. `scaling` has a mean and a deviation for each of its values.
Features typed_features(const Encoder& encoder, const Tensor& input, const Scaling& scaling);

}  // namespace mixden::detail

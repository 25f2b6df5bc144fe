#pragma once

#include "onnx/layout.hpp"

namespace mixden::detail::onnx {

/// The draws from which the library takes the moments of a flow or an autoregressive head, of shape [coordinates,
/// draws]. Every row of data uses the same noise, so a file can hold that noise and reach the same numbers. Throws
/// ArgumentError for a family that is not drawn in plain operations.
Tensor replayed_draws(const Packed& distribution);

}  // namespace mixden::detail::onnx

#pragma once

#include "onnx/layout.hpp"

namespace mixden::detail::onnx {

/// The draws that the library takes a flow's or an autoregressive head's moments from, with a row for each coordinate.
/// They use the same noise for every row of data, so a file can hold that noise and come to the same numbers. Throws
/// ArgumentError for a family that is not drawn in plain operations.
Tensor replayed_draws(const Packed& distribution);

}  // namespace mixden::detail::onnx

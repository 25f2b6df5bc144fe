#pragma once

#include <string>

#include "mixden/distribution.hpp"

namespace mixden::detail::onnx {

/// A traced distribution, cut into what differs from row to row and what does not.
struct Packed {
  /// All that differs from row to row, as one vector in float64.
  Tensor parameters;
  /// The JSON that `heads::from_onnx_layout` reads; docs/onnx.md describes it.
  std::string layout;
};

Packed pack(const Distribution& distribution);

}  // namespace mixden::detail::onnx

#pragma once

#include "graph/operation.hpp"

namespace mixden::detail::onnx {

/// An element-wise function that ONNX lacks, or that ONNX Runtime has only in float32 or with few digits in its tails,
/// in terms of those that have an operator. Empty for any other.
Tensor spelt_out(Map map, const Tensors& arguments);

}  // namespace mixden::detail::onnx

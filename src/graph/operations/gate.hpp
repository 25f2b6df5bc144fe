#pragma once

#include "graph/operation.hpp"

namespace mixden::detail {

/// One operation for `map(arguments)`, if that ends a SiLU or a dropout; otherwise an empty tensor. Files hold both as
/// plain operations, so they are recognised by their form.
Tensor fused_gate(Map map, const Tensors& arguments, bool training);

}  // namespace mixden::detail

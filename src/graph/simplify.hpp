#pragma once

#include <vector>

#include "mixden/tensor.hpp"

namespace mixden::detail {

struct Simplification {
  bool training = false;
  bool fusion = true;
};

/// The same values, ready to be differentiated and lowered: marks of layer calls are gone, the choices between
/// training and inference and between fused kernels and plain definitions are made, and dense layers are fused.
std::vector<Tensor> simplify(const std::vector<Tensor>& outputs, Simplification mode);

}  // namespace mixden::detail

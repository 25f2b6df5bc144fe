#pragma once

#include "estimator/schema.hpp"
#include "onnx/translation.hpp"

namespace mixden::detail::onnx {

/// An estimator's encoder, as tensor operations on one input for each feature.
struct Columns {
  explicit Columns(const Schema& schema);

  std::vector<Port> inputs;
  /// What `Schema::inputs` gives for those cells.
  Tensor encoded;
  /// 0 for a row whose exposure or number of trials the estimator would refuse, else 1.
  Tensor is_valid = 1.0;
};

}  // namespace mixden::detail::onnx

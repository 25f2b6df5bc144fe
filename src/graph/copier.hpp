#pragma once

#include "graph/plan.hpp"

namespace mixden::detail {

/// A shared step that only moves elements: its result has those at `positions` among the elements of all inputs, in
/// order. The inputs and the result have one element type.
SharedStep::Function copier(const Tensors& inputs, const std::vector<int>& positions);

}  // namespace mixden::detail

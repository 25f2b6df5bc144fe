#pragma once

#include "graph/saved_node.hpp"

// The names that files give operations, apart from those of the maps. Each has a function `read_NAME` in its own file.
// clang-format off
#define MIXDEN_OPERATIONS(X)                                                                                  \
  X(apply) X(carry) X(cast) X(charge) X(concatenate) X(constant) X(gather) X(input) X(interpolate) X(matmul)  \
  X(max) X(parameter) X(random_uniform) X(reshape) X(row_matmul) X(spread) X(state) X(stop_gradient) X(sum)   \
  X(take) X(when_training)
// clang-format on

namespace mixden::detail::ops {

#define MIXDEN_DECLARE(name) Tensor read_##name(const SavedNode& saved);
MIXDEN_OPERATIONS(MIXDEN_DECLARE)
#undef MIXDEN_DECLARE

Tensor read_map(Map map, const SavedNode& saved);

}  // namespace mixden::detail::ops

#pragma once

#include <memory>

#include "graph/kernel.hpp"

namespace mixden::detail {

/// The log-density of a mixture of K normals with D independent coordinates each, and its derivatives, in one pass.
/// The arguments are K logits, K×D locations, K×D scales and the D coordinates of the value.
std::shared_ptr<const Kernel> normal_mixture_kernel(int dimensions);

}  // namespace mixden::detail

#pragma once

#include <memory>

#include "distributions/numerics/special.hpp"
#include "graph/kernel.hpp"
#include "kernels/series.hpp"

namespace mixden::detail {

/// The log-density of a mixture of K normals with D independent coordinates each, and its derivatives, in one pass.
/// The arguments are K logits, K×D locations, K×D scales and the D coordinates of the value.
std::shared_ptr<const Kernel> normal_mixture_kernel(int dimensions);

/// The quantile of a mixture of K normals. The arguments are K weights, K locations, K scales and the probability.
std::shared_ptr<const Kernel> normal_mixture_quantile_kernel();

/// E|Y − Y′| for two draws from a mixture of K normals, in memory that grows with K and not with its square. The
/// arguments are K weights, K locations and K scales.
std::shared_ptr<const Kernel> normal_mixture_distance_kernel();

}  // namespace mixden::detail

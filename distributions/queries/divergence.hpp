#pragma once

#include "mixden/distribution.hpp"

namespace mixden::detail {

/// KL(p ‖ q) in closed form or by quadrature, for one event shape; empty if it takes Monte Carlo.
Tensor exact_divergence(const Distribution& p, const Distribution& q);

}  // namespace mixden::detail

#pragma once

#include "mixden/distribution.hpp"

namespace mixden::detail {

/// What `times` as much exposure gives: its mean is that many times the given one's. Counts come more often, a mass at
/// 0 shrinks as the chance of no event does, and any other amount is scaled.
Distribution exposed(const Distribution& distribution, const Tensor& times);

}  // namespace mixden::detail

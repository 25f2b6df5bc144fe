#pragma once

#include "mixden/distribution.hpp"

namespace mixden::detail {

/// The distribution under `times` as much exposure, whose mean is `times` as large. Counts come more often, a mass at 0
/// shrinks as the chance of no event does, and any other amount is scaled.
Distribution exposed(const Distribution& distribution, const Tensor& times);

}  // namespace mixden::detail

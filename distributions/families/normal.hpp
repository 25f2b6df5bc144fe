#pragma once

#include "kernels/series.hpp"

namespace mixden::detail {

/// Φ⁻¹, which is infinite at 0 and 1.
double standard_normal_quantile(double probability);

}  // namespace mixden::detail

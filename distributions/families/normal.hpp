#pragma once

namespace mixden::detail {

/// ½ log 2π.
inline constexpr double half_log_two_pi = 0.91893853320467274178;

/// Φ⁻¹, which is infinite at 0 and 1.
double standard_normal_quantile(double probability);

}  // namespace mixden::detail

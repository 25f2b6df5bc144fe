#pragma once

#include <array>

namespace mixden::detail {

/// ½ log 2π.
inline constexpr double half_log_two_pi = 0.91893853320467274178;

/// Coefficients that the plain and the vector functions share, highest power first.
namespace series {

/// stirling(x) = P(1/x²) / x, with the coefficients B₂ₖ / (2k (2k − 1)).
inline constexpr int stirling_from = 10;
inline constexpr std::array stirling{-3617.0 / 122400, 1.0 / 156,  -691.0 / 360360, 1.0 / 1188,
                                     -1.0 / 1680,      1.0 / 1260, -1.0 / 360,      1.0 / 12};
/// Its derivative is P(1/x²) / x².
inline constexpr std::array stirling_derivative{3617.0 / 8160, -1.0 / 12,  691.0 / 32760, -1.0 / 132,
                                                1.0 / 240,     -1.0 / 252, 1.0 / 120,     -1.0 / 12};

/// erfcx(x) = P(1/x²) / (x √π).
inline constexpr double erfcx_from = 25;
inline constexpr std::array erfcx{-135135.0 / 128, 10395.0 / 64, -945.0 / 32, 105.0 / 16, -15.0 / 8, 0.75, -0.5, 1.0};

/// 2 atanh(s) = 2s + s³ P(s²).
inline constexpr double log1pmx_below = 0.3;
inline constexpr std::array atanh_rest{2.0 / 23, 2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13,
                                       2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3};

}  // namespace series
}  // namespace mixden::detail

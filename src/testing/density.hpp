#pragma once

#include <array>

#include "mixden/testing/checks.hpp"

namespace mixden::detail {

/// The five-point Gauss–Legendre rule on −1 to 1.
inline constexpr std::array gauss_nodes{-0.906179845938664, -0.5384693101056831, 0.0, 0.5384693101056831,
                                        0.906179845938664};
inline constexpr std::array gauss_weights{0.23692688505618908, 0.47862867049936647, 0.5688888888888889,
                                          0.47862867049936647, 0.23692688505618908};

/// For a scalar distribution that has only `log_prob`: checks that it adds up to 1, and that the samples follow it.
testing::Report check_against_density(const std::vector<double>& samples, const Distribution& distribution,
                                      double rate);

}  // namespace mixden::detail

#pragma once

#include "mixden/distribution.hpp"

// The sum of a Poisson number of gammas with a rate of 1, which is a Tweedie variable in its own unit. `count` is the
// mean number of gammas, and `shape` the concentration of each.
namespace mixden::detail::formulas {

/// The log-density at a positive x; −∞ elsewhere.
double log_gamma_sum_density(double count, double shape, double x);
Tensor log_gamma_sum_density(const Tensor& count, const Tensor& shape, const Tensor& x);

/// log P(Y ≤ x) or log P(Y > x).
double log_gamma_sum_tail(double count, double shape, double x, Side side);
Tensor log_gamma_sum_tail(const Tensor& count, const Tensor& shape, const Tensor& x, Side side);

}  // namespace mixden::detail::formulas

#pragma once

#include <span>

#include "distributions/impl.hpp"

// The kind "sampled": a scalar that is known only through draws. Its cdf is linear between points, jumps where two have
// the same value, and has an exponential tail beyond an end at which it is not yet 0 or 1. With `Measure::masses`, a
// variable that has this cdf is rounded to the nearest whole number.
namespace mixden::detail {

inline constexpr int sampled_points = 64;

/// Writes `sampled_points` values, and the cdf at each, for sorted draws. Every value in the support stays possible.
void trace_cdf(std::span<const double> draws, Measure measure, Interval support, double* values, double* cdf);

/// `moments` holds the draws' mean and variance, and then the standard error of each.
Distribution sampled(const Tensor& values, const Tensor& cdf, const Tensor& moments, Measure measure);

}  // namespace mixden::detail

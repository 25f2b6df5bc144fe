#pragma once

#include <cstddef>
#include <cstdint>

// The chance that a statistic is at least as large as the one given.
namespace mixden::detail {

double kolmogorov_p_value(std::size_t samples, double distance);
/// The two-sample Kolmogorov–Smirnov test, for samples of the sizes `first` and `second` at the distance `gap` / (first
/// · second).
double two_sample_p_value(std::int64_t first, std::int64_t second, std::int64_t gap);
double anderson_darling_p_value(std::size_t samples, double statistic);

}  // namespace mixden::detail

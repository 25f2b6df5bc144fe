#pragma once

#include <memory>
#include <string_view>

#include "distributions/law.hpp"
#include "graph/kernel.hpp"

// Numerical queries of a law as kernels, so that they run in the executor, threaded over rows, and can be traced.
namespace mixden::detail {

/// `query` is quantile, draw (whose argument is uniform noise), log_cdf, log_survival, mean, variance, entropy, crps,
/// lower_shortfall or upper_shortfall. The result is float64, and NaN for parameters that are not valid.
Tensor ask_law(const PackedLaw& law, std::string_view query, const Tensor& argument);
Tensor ask_divergence(const PackedLaw& p, const PackedLaw& q);

/// The kernel whose name is `query` and then the words, or null if there is no such query.
std::shared_ptr<const Kernel> read_law_kernel(std::string_view query, Words& words);

}  // namespace mixden::detail

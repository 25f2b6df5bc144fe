#pragma once

#include "distributions/flat/components.hpp"
#include "kernels/lines.hpp"

namespace mixden::detail {

/// Quantiles of normals or log-normals with point masses, which most tables get, with rows across the lanes. It takes
/// one item of a law's quantile kernel in float64, and that kernel's scratch. A row that is at all unusual gets NaN,
/// and is left to the law. Says whether the runs are of that kind; if not, it does nothing.
bool quantiles_of_rows(std::span<const Run> runs, const Lines& item, void* scratch);

}  // namespace mixden::detail

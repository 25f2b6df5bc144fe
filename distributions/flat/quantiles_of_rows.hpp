#pragma once

#include "distributions/flat/components.hpp"
#include "kernels/lines.hpp"

namespace mixden::detail {

/// A quicker way to the quantiles of the commonest mixtures, normals or log-normals with point masses, with rows across
/// the SIMD lanes. It takes one float64 item of a law's quantile kernel, and that kernel's scratch. An unusual row gets
/// NaN, and is left to `Law::quantile`. Returns false, and does nothing, if the runs are another kind of mixture.
bool quantiles_of_rows(std::span<const Run> runs, const Lines& item, void* scratch);

}  // namespace mixden::detail

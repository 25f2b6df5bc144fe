#pragma once

#include "estimator/explain/gauge.hpp"

namespace mixden::detail {

/// Splits the difference between the prediction for `row` and the mean prediction for `others` among the features.
/// `others` are in a random order, and only the first may be used.
RowExplanation contributions_to(const Specimen& row, const Gauge& gauge, const Schema& schema,
                                std::span<const Specimen* const> others, std::uint64_t seed);

}  // namespace mixden::detail

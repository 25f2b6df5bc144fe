#pragma once

#include "estimator/explain/gauge.hpp"

namespace mixden::detail {

/// How the prediction for `row` comes about from those for the `others`, which are in a random order.
RowExplanation contributions_to(const Specimen& row, const Gauge& gauge, const Schema& schema,
                                std::span<const Specimen* const> others, std::uint64_t seed);

}  // namespace mixden::detail

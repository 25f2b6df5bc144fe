#pragma once

#include "estimator/explain/gauge.hpp"

namespace mixden::detail {

/// Completes an explanation that has the scores, and ranks its features. Only the `most` with the highest scores stay.
/// It should take about so many `seconds`.
Explanation with_effects(Explanation scored, const Gauge& gauge, const Schema& schema,
                         std::span<const Specimen* const> rows, std::size_t most, double seconds);

}  // namespace mixden::detail

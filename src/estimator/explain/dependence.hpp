#pragma once

#include "estimator/explain/gauge.hpp"

namespace mixden::detail {

/// Adds the effects and curves to the result of `score_features`, and ranks the features. Only the `most` with the
/// highest scores stay. It varies as many rows as the gauge's pace allows in `seconds`.
Explanation with_effects(Explanation scored, const Gauge& gauge, const Schema& schema,
                         std::span<const Specimen* const> rows, std::size_t most, double seconds);

}  // namespace mixden::detail

#pragma once

#include "estimator/explain/feature.hpp"
#include "mixden/explanation.hpp"

namespace mixden::detail {

/// An explanation with only the names and scores of the features, in the encoder's order. The scores are absent if no
/// row has a target.
Explanation score_features(const Model& model, const Schema& schema, std::span<const Specimen* const> rows);

}  // namespace mixden::detail

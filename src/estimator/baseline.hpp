#pragma once

#include "estimator/examples.hpp"
#include "evaluation/histogram.hpp"

namespace mixden::detail {

/// A prediction that ignores the features: a histogram for each target, with the targets independent.
using Baseline = std::vector<Histogram>;

/// One for each target of a prediction for so many rows.
std::vector<Footing> footings_of(const Distribution& prediction, std::size_t rows);

/// Keeps the baseline of the training rows with the model, unless they are too few or it has no marginals.
void attach_baseline(Model& model, const Examples& training);
void detach_baseline(Model& model);
/// Absent if the model has none. Throws DataError if it is damaged.
std::optional<Baseline> attached_baseline(const Model& model, std::size_t targets);

}  // namespace mixden::detail

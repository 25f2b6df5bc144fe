#pragma once

#include "estimator/examples.hpp"
#include "evaluation/histogram.hpp"

namespace mixden::detail {

/// A prediction that ignores the features: a histogram for each target, with the targets independent.
using Baseline = std::vector<Histogram>;

/// The footing of each target, from a prediction that has `rows` rows.
std::vector<Footing> footings_of(const Distribution& prediction, std::size_t rows);

/// Learns the baseline from the training rows and stores it in the model. Does nothing if the rows are too few, or if
/// the model's prediction has no marginals.
void attach_baseline(Model& model, const Examples& training);
void detach_baseline(Model& model);
/// Absent if the model holds no baseline. Throws DataError if the baseline is damaged.
std::optional<Baseline> attached_baseline(const Model& model, std::size_t targets);

}  // namespace mixden::detail

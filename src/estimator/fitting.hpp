#pragma once

#include "estimator/training_table.hpp"

// From a table to a trained model, which carries its options.
namespace mixden::detail {

/// Chooses the settings or resumes a saved run, trains, and then sets the widening and the conformal scores from
/// held-out rows.
Model fit_afresh(TrainingTable& table, const EstimatorRun& run);

/// Trains on all rows. Without a model, it starts one with the settings that a search would start from.
Model fit_further(std::optional<Model> model, TrainingTable& table, int epochs, const EstimatorRun& run);

}  // namespace mixden::detail

#pragma once

#include "estimator/examples.hpp"
#include "mixden/estimator.hpp"

// From examples to a trained model, which carries its options.
namespace mixden::detail {

/// Searches, or takes up a saved run; trains; and then suits the widening and the conformal scores to held-out rows.
Model fit_afresh(const EstimatorOptions& options, const Examples& examples, const EstimatorRun& run);

/// Trains on all examples. Without a model, it starts one with the settings that a search would start from.
Model fit_further(const std::optional<Model>& model, const EstimatorOptions& options, const Examples& examples,
                  int epochs, const EstimatorRun& run);

}  // namespace mixden::detail

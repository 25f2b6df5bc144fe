#pragma once

#include "estimator/examples.hpp"
#include "mixden/estimator.hpp"

namespace mixden::detail {

/// An untrained network, or an Ensemble of `options.ensemble` of them. `options.hidden` must be settled. The
/// standardisation and the scale floors come from `training`.
Model build_model(const EstimatorOptions& options, const Candidate& settings, const Examples& training);

/// The least memory that training and saving one such network takes, in bytes.
double network_bytes(EstimatorOptions options, const Candidate& settings, const Examples& training);

}  // namespace mixden::detail

#pragma once

#include "data/encoder.hpp"
#include "estimator/examples.hpp"
#include "estimator/row_moments.hpp"
#include "mixden/estimator.hpp"

namespace mixden::detail {

/// What a network is built from. The options are sized.
struct Blueprint {
  const EstimatorOptions& options;
  const Encoder& encoder;
  const Candidate& settings;
  /// The rows that it will train on, or a sample of them. They give the scale floors.
  const Examples& training;
};

/// An untrained network, or an Ensemble of `options.ensemble` of them. `moments` are those of all training rows, if
/// the blueprint has only a sample.
Model build_model(const Blueprint& blueprint, const RowMoments* moments = nullptr);

/// The least memory that training and saving one such network takes, in bytes.
double network_bytes(const Blueprint& blueprint);

/// Throws for a trunk or head of the user's own that could not serve.
void check_own_parts(const Blueprint& blueprint);

}  // namespace mixden::detail

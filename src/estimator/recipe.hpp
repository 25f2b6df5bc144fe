#pragma once

#include "mixden/estimator.hpp"
#include "mixden/fit.hpp"

// The default way from a table to a model.
namespace mixden::detail {

/// In units of the target's standard deviation.
inline constexpr double estimator_scale_floor = 1e-3;

/// The optimizer, the batches and when to stop.
FitOptions plan_training(const EstimatorOptions& options, std::size_t rows);

/// An untrained model. Its standardisation comes from the rows that `plan` trains on.
Model build_model(const EstimatorOptions& options, const FitOptions& plan, const Rows& x, const Rows& y);

/// What a user should know of a trained model.
std::vector<std::string> find_warnings(const EstimatorOptions& options, const Model& model, const Rows& x,
                                       const Rows& y);

}  // namespace mixden::detail

#pragma once

#include "estimator/examples.hpp"
#include "mixden/estimator.hpp"

// How long and how an estimator trains, by the number of rows. docs/defaults.md gives the evidence.
namespace mixden::detail {

/// With fewer rows, none can be held out to compare settings on.
inline constexpr std::size_t fewest_to_tune = 10;

/// The options with what they leave to the table's size filled in, the epochs aside.
EstimatorOptions sized_for(EstimatorOptions options, std::size_t rows);

/// Whether trial fits choose the regularisation.
bool is_tuned(const EstimatorOptions& options, std::size_t rows);

/// Where a search starts, and what serves without one.
Candidate first_candidate(const EstimatorOptions& options, const TargetFacts& facts, std::size_t rows);

/// The epochs, batches and optimizer of a whole run on `training_rows` of a table's `rows`. The options are sized.
FitOptions plan_run(const EstimatorOptions& options, const Candidate& settings, std::size_t rows,
                    std::size_t training_rows);

/// The validation split of the last fit.
double held_out_share(const EstimatorOptions& options, std::size_t rows, bool has_validation_table);

/// The plan of the last fit, with its validation split and its callbacks.
FitOptions plan_training(const EstimatorOptions& options, const Candidate& settings, std::size_t rows,
                         bool has_validation_table);

/// The optimizer for `partial_fit`, which cannot know how long training will be.
Optimizer steady_optimizer(const EstimatorOptions& options);

}  // namespace mixden::detail

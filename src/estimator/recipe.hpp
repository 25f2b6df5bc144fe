#pragma once

#include "estimator/blueprint.hpp"

// How long and how an estimator trains, by the number of rows. docs/defaults.md gives the reasons.
namespace mixden::detail {

/// With fewer rows, none can be held out to compare settings on.
inline constexpr std::size_t fewest_to_tune = 5;

/// The decay of the moving average of the weights, in a run that keeps its best epoch.
inline constexpr double weight_averaging = 0.99;

/// Fills in the hidden layers, the batch size and the learning rate where the options leave them open. Options that
/// have been through this are called sized.
EstimatorOptions sized_for(EstimatorOptions options, std::size_t rows);

/// Whether trial fits choose the regularisation.
bool is_tuned(const EstimatorOptions& options, std::size_t rows);

/// The share of the rows that the last fit holds out.
double held_out_share(const EstimatorOptions& options, std::size_t rows);

/// The epochs of the longest run, or those that the options ask for. The options are sized.
int full_epochs(const EstimatorOptions& options, std::size_t rows);

/// The settings that a search starts from, and that are used if there is no search. The options are sized.
Candidate first_candidate(const EstimatorOptions& options, const TargetFacts& facts, std::size_t rows);

struct Annealing {
  double peak_rate;
  std::int64_t steps;
  /// Over the whole run, an idle weight shrinks by e to this power.
  double decay;
  /// A shorter run decays at each step as one of this length does, and no harder.
  std::int64_t fewest_steps;
  Clipping clip;
};

/// AdamW with a rate that rises for a twentieth of the run, and then falls along a cosine.
Optimizer annealed_adamw(const Annealing& run);

/// The epochs, batches, loss and optimizer of a whole run on `rows` rows. `likelihood` is the loss that suits the
/// targets, which may be missing or censored.
FitOptions plan_run(const Blueprint& blueprint, std::size_t rows, const Loss& likelihood);

/// The likelihood, with a wild target taken to be at the end of its range.
Loss tamed(const Loss& likelihood, const TargetFacts& facts);

/// The optimizer for `partial_fit`, which cannot know how long training will be.
Optimizer steady_optimizer(const EstimatorOptions& options);

/// The work that a whole fit may take. Work is counted in multiplications and not by the clock, so that the machine
/// does not change the model. Its unit is about a second of one core.
double work_allowed(const EstimatorOptions& options, std::size_t rows);
/// The work of one network's run on `rows` rows.
double work_of(const Blueprint& blueprint, std::size_t rows);

}  // namespace mixden::detail

#pragma once

#include <optional>

#include "mixden/fit.hpp"
#include "state/store.hpp"
#include "training/problem.hpp"
#include "training/weight_average.hpp"

namespace mixden::detail {

/// Where a run is, to the callback.
struct Position final : Module {
  enum class Event { none, step_end, epoch_end };

  std::int64_t epoch = 0;
  std::int64_t step = 0;
  /// Within the epoch.
  std::int64_t batch = 0;
  /// The epoch at which this run began.
  std::int64_t first_epoch = 0;
  /// Of each series, over the epoch's rows so far.
  std::vector<double> sums;
  double batch_loss = 0;
  /// The event that callbacks are being told of, and how many have been.
  Event event = Event::none;
  std::int64_t told = 0;
  bool finished = false;
  Problem::Identity identity;

  void track(Tracker& tracker) override;
};

/// All that a run needs to go on. A model keeps it as plain entries.
class RunState final : public Module {
 public:
  /// Takes up what the model has kept, as the options ask. Throws if a run cannot be resumed, with the reason.
  RunState(const Model& model, const Problem& problem, const FitOptions& options);

  void track(Tracker& tracker) override;
  /// It shares the parameters, and leaves out those of the model.
  Entries snapshot();

  Position position;
  Optimizer optimizer;
  std::optional<WeightAverage> average;
  History history;
  std::vector<AnyCallback> callbacks;
  bool is_resumed = false;

 private:
  void resume(const Problem& problem);
  Walker walk_after_model(Stores stores);

  const Model& model_;
};

/// Throws NumericError if a trainable parameter is not finite.
void check_weights(const Model& model);

}  // namespace mixden::detail

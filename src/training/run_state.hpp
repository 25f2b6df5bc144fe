#pragma once

#include <optional>

#include "mixden/fit.hpp"
#include "state/store.hpp"
#include "training/position.hpp"
#include "training/problem.hpp"
#include "training/weight_average.hpp"

namespace mixden::detail {

/// All that a run needs to go on. A model keeps it as plain entries.
class RunState final : public Module {
 public:
  /// Takes up what the model has kept, as the options ask. Throws if a run cannot be resumed, with the reason.
  RunState(const Model& model, const Problem& problem, const FitOptions& options);

  void track(Tracker& tracker) override;
  /// The state as entries, without the model's own parameters. Tensors are shared, not copied.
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

/// Whether the model's training was interrupted, and could be resumed.
bool has_unfinished_run(const Model& model);

}  // namespace mixden::detail

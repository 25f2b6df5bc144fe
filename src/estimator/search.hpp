#pragma once

#include "estimator/choices.hpp"
#include "estimator/training_table.hpp"

namespace mixden::detail {

struct Decision {
  Choices choices;
  int members;
};

/// Chooses what the options leave open, by trial fits on the table's sample.
Decision search(const TrainingTable& table, const EstimatorRun& run);

}  // namespace mixden::detail

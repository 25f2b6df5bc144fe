#pragma once

#include "estimator/choices.hpp"
#include "estimator/training_table.hpp"

namespace mixden::detail {

/// Chooses what the options leave open, by trial fits on the table's sample.
Choices search(const TrainingTable& table, const EstimatorRun& run);

}  // namespace mixden::detail

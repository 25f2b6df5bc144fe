#pragma once

#include "estimator/choices.hpp"
#include "estimator/examples.hpp"

namespace mixden::detail {

/// Chooses what the options leave open, by trial fits. `examples` are a table's `rows`, or a random sample of them.
Choices search(const EstimatorOptions& options, const Examples& examples, std::size_t rows, const EstimatorRun& run);

}  // namespace mixden::detail

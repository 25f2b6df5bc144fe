#pragma once

#include "mixden/estimator.hpp"

// These throw DataError, with the place, for a value that the family cannot have.
namespace mixden::detail {

void check_trials(const EstimatorOptions& options, const Table& table);
/// `values` has the targets, and NaN for any that was not observed.
void check_targets(const EstimatorOptions& options, const Table& table, const Rows& values);

}  // namespace mixden::detail

#pragma once

#include "mixden/estimator.hpp"

namespace mixden::detail {

/// What a table says of its targets, as per-row float64 tensors.
struct Observations {
  /// NaN where a target is missing or censored.
  Tensor values;
  /// If the options name censoring columns and the table has them: every target's lower bound, then the upper ones.
  Tensor bounds{};
};

/// Stands in a list of censoring columns for a target that has none.
inline constexpr std::string_view no_column = "none";

/// All columns that the options name in `right_censored`, `left_censored` and `upper_bound`.
std::vector<std::string> censoring_columns(const EstimatorOptions& options);
bool is_censored(const EstimatorOptions& options);

/// The recorded targets as the table's censoring columns qualify them. Throws DataError, with the place, for a bad
/// cell.
Observations censored(const EstimatorOptions& options, const Table& table, const Tensor& recorded);

}  // namespace mixden::detail

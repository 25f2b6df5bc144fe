#pragma once

#include "distributions/domain.hpp"
#include "mixden/estimator.hpp"

// These throw DataError, with the place, for a value that the family cannot have.
namespace mixden::detail {

/// A column that the head itself reads: a binomial's trials, or an exposure.
struct Size {
  std::string column;
  std::string_view what;
  Domain domain;
};

std::vector<Size> sizes_of(const EstimatorOptions& options);
void check_size(const Size& size, const Table& table);
/// `values` has the targets, and NaN for any that was not observed.
void check_targets(const EstimatorOptions& options, const Table& table, const Rows& values);

}  // namespace mixden::detail

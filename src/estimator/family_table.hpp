#pragma once

#include <span>
#include <string_view>

#include "distributions/domain.hpp"
#include "mixden/heads.hpp"

// All that the estimator knows of each family. One that has a head needs only a line in family_table.cpp to be offered
// by the tool, the estimator and Python.
namespace mixden::detail {

/// What a head may need to know of one target.
struct TargetSummary {
  explicit TargetSummary(const std::vector<double>& values);

  /// The mean of the positive values.
  double typical = 1;
  /// Of their logarithms.
  double log_centre = 0;
  double log_deviation = 1;
  double root_mean_square = 1;
  /// The greatest value, or the index of the last class.
  double largest = 0;
  Tensor trials{};
};

struct Family {
  std::string_view name;
  Domain support;
  /// For one target, or null.
  Head (*scalar)(const TargetSummary&) = nullptr;
  /// For several together, or null if they are independent within a component.
  Head (*vector)(int targets) = nullptr;
  /// Whether a mixture of it is only another member of it.
  bool mixes_to_itself = false;
};

std::span<const Family> known_families();
/// Null if there is none.
const Family* find_family(std::string_view name);

}  // namespace mixden::detail

#pragma once

#include <span>
#include <string_view>

#include "distributions/domain.hpp"
#include "mixden/heads.hpp"

// All that the estimator knows of each family. A family that has a head needs only a line in family_table.cpp to be
// offered by the tool, the estimator and Python.
namespace mixden::detail {

/// What a head may need to know of one target.
struct TargetSummary {
  explicit TargetSummary(const std::vector<double>& values);

  /// The mean of the positive values.
  double typical = 1;
  /// The mean and the standard deviation of the positive values' logarithms.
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
  /// Makes the head for one target. Null for a family of vectors.
  Head (*scalar)(const TargetSummary&) = nullptr;
  /// Makes the head for several targets together. Null if the targets are independent within a component.
  Head (*vector)(int targets) = nullptr;
  /// Whether a mixture of this family is only another member of it, as for a Bernoulli.
  bool mixes_to_itself = false;
};

std::span<const Family> known_families();
/// Null if no family has this name.
const Family* find_family(std::string_view name);

}  // namespace mixden::detail

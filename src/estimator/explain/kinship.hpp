#pragma once

#include "estimator/explain/feature.hpp"

namespace mixden::detail {

/// Knows which numeric features are correlated in the rows. A model's answer for a combination of values that no row
/// comes near is arbitrary, and often very wide.
class Kinship {
 public:
  /// `features` must outlive this object.
  Kinship(const std::vector<Feature>& features, std::span<const Specimen* const> rows);

  /// Entry `row * levels.size() + level` says whether the row could have that value of the feature, given the features
  /// that are strongly correlated with it. Empty if there are no such features.
  std::vector<bool> plausible(std::size_t feature, const std::vector<Feature::Level>& levels,
                              std::span<const Specimen* const> rows) const;

 private:
  /// The standard normal quantile at the rank of the row's value. It is 0 for a category or a missing cell.
  double normal_score(std::size_t feature, const Specimen& row) const;

  const std::vector<Feature>& features_;
  /// For each feature: some rows' values in ascending order, and their normal scores in the order of the rows.
  std::vector<std::vector<double>> values_;
  std::vector<std::vector<double>> scores_;
};

}  // namespace mixden::detail

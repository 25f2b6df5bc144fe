#pragma once

#include "estimator/explain/feature.hpp"

namespace mixden::detail {

/// Which numbers go together in the rows, as rooms and households do. A model's answer for a combination that no row
/// comes near is arbitrary, and often very wide.
class Kinship {
 public:
  /// The features must outlive it.
  Kinship(const std::vector<Feature>& features, std::span<const Specimen* const> rows);

  /// For each row and within it each level, whether the row could have that value, given the features that go with
  /// this one. Empty if none does.
  std::vector<bool> plausible(std::size_t feature, const std::vector<Feature::Level>& levels,
                              std::span<const Specimen* const> rows) const;

 private:
  /// The standard normal quantile at the rank of the row's value. It is 0 for a category or a gap.
  double normal_score(std::size_t feature, const Specimen& row) const;

  const std::vector<Feature>& features_;
  /// For each feature: some rows' values in ascending order, and their normal scores in the order of the rows.
  std::vector<std::vector<double>> values_;
  std::vector<std::vector<double>> scores_;
};

}  // namespace mixden::detail

#pragma once

#include <span>

#include "estimator/explain/specimens.hpp"

namespace mixden::detail {

/// One feature, as the one or more numbers that it puts into a model's input.
class Feature {
 public:
  /// The encoder must outlive the features.
  static std::vector<Feature> all_of(const Encoder& encoder);

  /// A value that stands for a share of the rows.
  struct Level {
    /// A row that has this value.
    const Specimen* donor;
    double share;
  };

  const std::string& name() const { return code_->name; }
  bool is_date() const { return code_->kind == ColumnCode::Kind::date; }
  /// A few of the rows' values, whose shares add up to 1: quantiles in ascending order and then a missing cell, or the
  /// commonest categories.
  std::vector<Level> levels(std::span<const Specimen* const> rows) const;
  /// The level that stands for the row's own value. It is `levels.size()` if none does.
  std::size_t level_of(const Specimen& row, const std::vector<Level>& levels) const;

  /// NaN for a category or a missing cell.
  double value(const Specimen& row) const;
  std::string label(const Specimen& row) const;

  /// Gives the feature the donor's value in `x`, which is the input of a whole row.
  void copy(const Specimen& donor, double* x) const;
  /// Whether the model learnt to predict without this feature. Imported models and those from release 1.0 did not.
  bool can_be_unknown() const;
  void write_unknown(double* x) const;

 private:
  Feature(const ColumnCode& code, int first) : code_(&code), first_(first) {}

  bool is_category() const { return code_->kind == ColumnCode::Kind::category; }
  /// A category's index, a number, or ∞ for a missing number.
  double key(const Specimen& row) const;

  const ColumnCode* code_;
  int first_;
};

}  // namespace mixden::detail

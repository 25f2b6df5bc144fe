#pragma once

#include <vector>

#include "mixden/fit.hpp"

namespace mixden::detail {

/// Rows in memory, as a model takes them.
struct Examples {
  Tensor x;
  /// What `loss` takes: `targets` columns, or for censored values that many lower bounds and then the upper ones.
  Tensor y;
  int targets = 1;
  /// Undefined, or one for each row.
  Tensor weights{};
  Loss loss = losses::negative_log_likelihood();
  /// Each row's place in the RowOrder of its table.
  std::vector<double> places{};

  std::size_t rows() const { return x.rows(); }
  RowBlock tables() const { return {x, y, weights.defined() ? Rows(weights) : Rows()}; }
  /// The weights, or 1 for each row if there are none.
  std::vector<double> row_weights() const { return weights.defined() ? weights.values() : std::vector(rows(), 1.0); }
  Examples select(const std::vector<std::size_t>& chosen) const;
  /// A target's value in one row. A bound stands in for a censored value.
  double observed(std::size_t row, int target) const;
  /// All finite values of a target.
  std::vector<double> observed(int target) const;

  /// Each row's loss, without its weight.
  std::vector<double> losses(const Model& model) const;
};

}  // namespace mixden::detail

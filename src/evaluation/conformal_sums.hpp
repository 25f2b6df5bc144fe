#pragma once

#include "evaluation/calibration.hpp"
#include "mixden/evaluation.hpp"

namespace mixden::detail {

/// The coverage and width of a calibrated model's conformal intervals and sets of classes, block by block.
class ConformalSums {
 public:
  ConformalSums(const Model& model, std::vector<double> levels, std::size_t targets);

  /// `weights` has a weight for each row.
  void add(const Distribution& prediction, const Rows& y, const std::vector<double>& weights);
  /// Adds the conformal scores to `scores`, which are of the same rows.
  void add_to(Evaluation& scores) const;

 private:
  void add_sets(const Distribution& prediction, const Rows& y, const std::vector<double>& weights, int target);

  Calibration calibration_;
  std::vector<double> levels_;
  /// By target and level.
  std::vector<std::vector<IntervalScore>> sums_;
  std::vector<std::vector<SetScore>> set_sums_;
  /// By target.
  std::vector<double> weights_;
};

}  // namespace mixden::detail

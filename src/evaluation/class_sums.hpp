#pragma once

#include "evaluation/marginal.hpp"
#include "evaluation/ranked_sums.hpp"

namespace mixden::detail {

/// The running sums behind the scores that only classes have.
class ClassSums {
 public:
  explicit ClassSums(int classes);

  /// `y` has one value for each row, NaN where it is missing.
  void add(const Marginal& marginal, const std::vector<double>& y, const std::vector<double>& weights);
  /// Adds the scores of classes. At least one row must have had a value.
  void add_to(TargetScores& scores) const;

 private:
  int classes_;
  double weight_ = 0;
  double squares_ = 0;
  std::vector<std::vector<double>> confusion_;
  /// Whether each class occurred, by its probability.
  std::vector<RankedSums> occurred_;
  /// Whether the likeliest class was right, by its probability.
  RankedSums hits_;
};

}  // namespace mixden::detail

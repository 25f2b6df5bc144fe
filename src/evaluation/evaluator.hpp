#pragma once

#include "evaluation/joint_sums.hpp"
#include "evaluation/target_sums.hpp"

namespace mixden::detail {

/// What an Evaluator does, for the parts of the library that also need each row's scores.
class ScoreSums {
 public:
  explicit ScoreSums(EvaluationOptions options);

  /// Returns each coordinate's scores of these rows, or nothing if the coordinates cannot be scored one by one.
  std::vector<RowScores> add(const Distribution& prediction, const Rows& y, const Tensor& log_prob,
                             const Rows& weights);
  Evaluation result() const;

 private:
  void add_energy(const Distribution& prediction, const Rows& y, const std::vector<double>& weights);

  EvaluationOptions options_;
  Generator generator_;
  LogScore log_prob_;
  WeightedMean energy_;
  std::vector<TargetSums> targets_;
  JointSums joint_;
  /// Why the coordinates cannot be scored one by one, as in a user's family of vectors.
  std::string refusal_;
};

}  // namespace mixden::detail

#pragma once

#include "estimator/examples.hpp"
#include "mixden/estimator.hpp"

namespace mixden::detail {

/// Rows to train on, and others held out.
struct Parts {
  Examples kept;
  Examples held;
};

/// A candidate with the loss of each held-out row, in the same order for all candidates.
struct Tried {
  Candidate settings;
  std::vector<double> losses{};
};

/// Trains candidates on part of the rows and scores them on the rest: in several folds if the rows are few.
class TrialFits {
 public:
  /// The options are sized.
  TrialFits(EstimatorOptions options, const Encoder& encoder, const Examples& examples, int threads);

  /// All their fits run in parallel. One that fails gets an infinite NLL; its error is kept for `failure`.
  std::vector<Tried> run(const std::vector<Candidate>& candidates, int members = 1);
  const std::string& failure() const { return failure_; }

 private:
  EstimatorOptions options_;
  const Encoder& encoder_;
  std::size_t rows_;
  int threads_;
  std::vector<Parts> folds_;
  std::string failure_;
};

}  // namespace mixden::detail

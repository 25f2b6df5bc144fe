#pragma once

#include "core/row_sample.hpp"
#include "estimator/baseline.hpp"
#include "evaluation/target_sums.hpp"

namespace mixden::detail {

struct ScoredRows;

/// Sets a model's scores against its baseline's, row by row.
class Comparison {
 public:
  Comparison(std::size_t targets, std::uint64_t seed);

  /// `scores` has the model's scores of these rows, for each target.
  void add(const Model& model, const ScoredRows& rows, const std::vector<RowScores>& scores);
  /// Adds the baseline's scores to the model's `scores`, which are of the same rows.
  void add_to(Evaluation& scores) const;

 private:
  /// One row, with the model's scores.
  struct Row {
    struct Target {
      Sighting sighting;
      double log_prob;
      double crps;
    };
    double log_prob;
    std::vector<Target> targets;
  };

  /// The baseline's NLL, and how much lower the model's losses are.
  struct Sums {
    void add(double log_prob, double model_log_prob, double weight);

    LogScore baseline;
    LogScore model;
    WeightedMean nll_gain;
    WeightedMean crps_gain;
  };

  struct Totals {
    void add(const Baseline& baseline, const Row& row);

    Sums whole;
    std::vector<Sums> targets;
    /// How many targets the whole NLL counts. Shares that add up to 1 have one fewer than there are columns.
    std::size_t free_targets = 0;
    bool is_censored = false;
  };

  /// The totals with the waiting rows added, each scored by a histogram of the other folds. Absent if they are too few.
  std::optional<Totals> cross_fitted() const;

  Totals totals_;
  /// If the model holds no baseline, a sample of the rows waits here for `cross_fitted`.
  RowSample<Row> waiting_;
  std::vector<Footing> footings_;
};

}  // namespace mixden::detail

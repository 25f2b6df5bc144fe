#pragma once

#include <deque>

#include "estimator/blueprint.hpp"
#include "estimator/widening.hpp"

namespace mixden::detail {

class TrainingTable;

/// A candidate with the loss of each held-out row, in the same order for all candidates.
struct Tried {
  Candidate settings;
  std::vector<double> losses{};
};

/// Trains single networks on part of a table's rows, and scores them on the rest. No fit is made twice.
class TrialFits {
 public:
  /// With a `kept_epoch`, each fit ends there with its averaged weights, like a run that kept that epoch.
  TrialFits(const TrainingTable& table, int threads, int kept_epoch = 0);

  /// The number of folds, which together hold out about 2000 rows at most. It is 0 if the rows cannot be parted.
  std::size_t folds() const { return folds_.size(); }
  /// The options, sized for the rows that the folds are cut from; and the number of those.
  const EstimatorOptions& options() const { return options_; }
  std::size_t rows() const { return rows_; }
  /// The work of one fit, and of all fits so far; see `work_allowed`.
  double work_of(const Candidate& settings) const;
  double work_done() const { return work_done_; }

  /// Scores each candidate on the first `folds` folds. A candidate whose fit fails gets an infinite NLL, and `failure`
  /// gives its error.
  std::vector<Tried> compare(const std::vector<Candidate>& candidates, std::size_t folds);
  /// The widening that suits an ensemble of `members` networks with these settings.
  double widening(const Candidate& settings, int members, std::size_t folds);
  const std::string& failure() const { return failure_; }

 private:
  struct Parts {
    Examples kept;
    Examples held;
    CategoryCounts counts;
  };

  struct Trial {
    Candidate settings;
    std::size_t fold;
    /// Which of two networks with these settings.
    int twin;
    WideningScores scores{};
    std::string failure{};
  };

  const Trial& find_or_add(const Candidate& settings, std::size_t fold, int twin);
  /// Makes the fits that have been added, in parallel.
  void run();
  void run(Trial& trial, Execution execution) const;
  /// The scores of the first `folds` folds together. Absent if a fit failed.
  std::optional<WideningScores> scores_of(const Candidate& settings, std::size_t folds, int twin);

  const TrainingTable& table_;
  int threads_;
  int kept_epoch_;
  EstimatorOptions options_;
  std::size_t rows_ = 0;
  std::vector<Parts> folds_;
  std::deque<Trial> trials_;
  std::size_t trials_done_ = 0;
  double work_done_ = 0;
  std::string failure_;
};

}  // namespace mixden::detail

#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden {

struct EvaluationOptions {
  /// The probabilities of the central intervals. Their ends and the median are the quantiles for the pinball loss.
  std::vector<double> levels{0.5, 0.8, 0.9, 0.95};
  /// For Monte Carlo estimates, and for placing the PIT of a count.
  std::uint64_t seed = 0;
};

/// The scores of the central interval that should hold the probability `level`.
struct IntervalScore {
  double level;
  /// The share of the values that lay inside, ends included.
  double coverage;
  /// The mean width.
  double width;
};

/// The mean pinball loss of one quantile.
struct QuantileScore {
  double probability;
  double pinball;
};

/// The probability integral transform: each value's place in its own predicted cdf, and for a point mass a random
/// place within the jump. It is uniform if the predictions are calibrated.
struct Pit {
  /// The counts in equal bins from 0 to 1. A row counts with its weight over the mean weight.
  std::vector<double> histogram;
  /// The Kolmogorov–Smirnov test of uniformity, which takes the rows to be independent.
  double distance = 0;
  double p_value = 1;
  /// How many rows of equal weight would say as much: (Σw)² / Σw².
  double effective_rows = 0;
};

/// A tenth of the rows, which were put in the order of what was predicted for them.
struct Tenth {
  /// The number of its rows, or the sum of their weights.
  double weight;
  /// Means over the rows, so the totals are `weight` times as large.
  double predicted;
  double observed;
  /// The standard error of the difference between `predicted` and `observed`.
  double error;
};

/// The scores of the set of classes that should hold the probability `level`.
struct SetScore {
  double level;
  /// The share of the rows whose class was in it.
  double coverage;
  /// The mean number of classes.
  double size;
};

/// What a prediction that ignores the features scores on the same rows: a histogram of each target in training.
struct BaselineScores {
  double nll = 0;
  /// Present for a single target whose model has a CRPS.
  std::optional<double> crps;
  /// Whether the model is better by more than two standard errors: in the CRPS, or for classes, angles and censored
  /// values in the NLL. Of several targets, one is enough.
  bool is_beaten = false;
  /// True if the model holds no histogram, so that each row was scored by a histogram of the other evaluated rows.
  bool is_cross_fitted = false;
};

/// The scores of one coordinate, as means over the rows where it was observed and in its own units. Classes and
/// angles have no distance along a line, so they lack the scores that need one.
struct TargetScores {
  std::size_t rows = 0;
  double nll = 0;
  /// The root mean squared error of the predicted mean.
  std::optional<double> rmse;
  std::optional<double> crps;
  /// Whether some rows had their CRPS from draws, not by integration.
  bool is_crps_estimated = false;
  /// The mean over `quantiles`.
  std::optional<double> pinball;
  /// For classes: how often the likeliest one was right.
  std::optional<double> accuracy;
  std::vector<QuantileScore> quantiles;
  std::vector<IntervalScore> intervals;
  /// An angle's cdf starts from a cut in the circle where its density is low.
  Pit pit;
  /// The name of the column for an estimator, and else the index of the coordinate.
  std::string name;
  /// The scores of a calibrated estimator's conformal intervals, at the levels of `intervals`.
  std::vector<IntervalScore> conformal_intervals;
  /// For each of `intervals`, the mean probability that the prediction gives it. Point masses on the ends put that
  /// above the level.
  std::vector<double> expected_coverages;
  /// The rows in the order of their predicted mean. For two classes the order is by the probability of the second, and
  /// for more by that of the likeliest; `observed` is then how often that class occurred. Rows with the same prediction
  /// stay together, so there may be fewer than ten.
  std::vector<Tenth> tenths;
  /// The labels of the classes, which for a Bernoulli are "0" and "1". Empty for other targets.
  std::vector<std::string> classes;
  /// For classes, the area under the ROC curve; for more than two, the mean of each against the rest. Absent if only
  /// one class occurred.
  std::optional<double> auc;
  /// For two classes the mean squared error of one's probability, and for more the sum of all.
  std::optional<double> brier;
  /// `confusion[observed][likeliest]` is the number of rows, or the sum of their weights.
  std::vector<std::vector<double>> confusion;
  /// The scores of a calibrated estimator's conformal sets of classes.
  std::vector<SetScore> conformal_sets;
  /// Only an estimator's scores have a baseline.
  std::optional<BaselineScores> baseline;
};

/// The score of the smallest region that should hold the probability `level` of all targets together.
struct RegionScore {
  double level;
  /// The share of the rows that lay inside.
  double coverage;
};

/// Whether several targets are calibrated together, over the rows that have them all. A row's rank is the predicted
/// probability of a value denser than the observed one, from 64 draws. Ranks are uniform if the predictions are
/// calibrated, and pile up near 1 if they are too narrow or miss a dependence.
struct JointScores {
  std::size_t rows = 0;
  /// One for each of EvaluationOptions::levels.
  std::vector<RegionScore> regions;
  Pit ranks;
};

/// How well predictions fit observed values. For the NLL, RMSE, CRPS, pinball loss and energy score, lower is better.
struct Evaluation {
  std::size_t rows = 0;
  /// The mean negative log-likelihood in nats, and its standard error, which is ∞ for one row.
  double nll = 0;
  double nll_error = 0;
  /// For several targets on a line: E‖Y − y‖ − ½ E‖Y − Y′‖ by Monte Carlo, over the rows that have them all.
  std::optional<double> energy_score;
  /// One for each coordinate; empty, with a note, if the prediction has no marginals.
  std::vector<TargetScores> targets;
  /// Why a score that one would expect is absent, and what was done about impossible rows.
  std::vector<std::string> notes;
  /// How many of the rows the prediction gave no probability at all, such as 2.5 among counts. In every NLL, such a row
  /// counts as the mean of the others plus 20 nats.
  std::size_t impossible_rows = 0;
  /// Absent for a single target.
  std::optional<JointScores> joint;
  /// Only an estimator's scores have a baseline. It takes several targets to be independent.
  std::optional<BaselineScores> baseline;
};

/// The text that `mixden evaluate` prints.
std::string to_string(const Evaluation& evaluation);
std::ostream& operator<<(std::ostream& out, const Evaluation& evaluation);
/// One object, as `mixden evaluate --json` writes it.
std::string to_json(const Evaluation& evaluation);

/// Scores predictions block by block, in memory that does not grow with the rows.
class Evaluator {
 public:
  explicit Evaluator(EvaluationOptions options = {});
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  /// `prediction` is concrete, with no batch shape, and shared or with a row for each of `y`. NaN in `y` is a missing
  /// value. Give `log_prob` where the likelihood is not that of `y`, as for censored values. With `weights`, every
  /// score is a weighted mean, and rows of weight 0 are left out. Throws ShapeError if the arguments do not suit each
  /// other or earlier blocks, and DataError for an infinite `y` or a weight that is negative or not finite.
  void add(const Distribution& prediction, const Rows& y, const Tensor& log_prob = {}, const Rows& weights = {});
  /// Throws DataError if there were no rows.
  Evaluation result() const;

 private:
  struct Sums;
  std::unique_ptr<Sums> sums_;
};

/// Scores one block.
///
///     md::evaluate(model.predict(x_test), y_test).targets[0].crps;
Evaluation evaluate(const Distribution& prediction, const Rows& y, const EvaluationOptions& options = {});

}  // namespace mixden

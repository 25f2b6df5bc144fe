#pragma once

#include "estimator/comparison.hpp"
#include "estimator/schema.hpp"
#include "evaluation/evaluator.hpp"

namespace mixden::detail {

/// The rows of a block that have a target and a weight above 0, with what a model made of them.
struct ScoredRows {
  /// The rows, with the options' marks turned into missing cells.
  Table table;
  Distribution prediction;
  /// NaN where a target is missing or censored.
  Tensor y;
  Tensor log_prob;
  std::vector<double> weights;
  /// The model's input.
  Tensor x;
  /// As in Observations.
  Tensor bounds;
};

/// Each row's weight in a score: 1, unless the model has a column of weights and the table has it too.
std::vector<double> scoring_weights(const Schema& schema, const Table& table);

[[noreturn]] void refuse_no_weight(const std::string& source);

/// Scores the rows of tables, block by block, and says what the scores leave out.
class Scorer {
 public:
  /// `left_out` counts rows without any target that it will not be shown.
  Scorer(const EvaluationOptions& options, std::size_t targets, std::size_t left_out = 0)
      : sums_(options), comparison_(targets, options.seed), left_out_(left_out) {}

  /// Scores a block, and returns the rows that counted. Absent if none did.
  std::optional<ScoredRows> add(const Model& model, const Schema& schema, const Table& block, Tally* tally = nullptr);
  /// Throws DataError if no row counted.
  Evaluation result(const EstimatorOptions& options) const;

 private:
  ScoreSums sums_;
  Comparison comparison_;
  /// The labels of each target's classes.
  std::vector<std::vector<std::string>> classes_;
  std::size_t left_out_;
  std::size_t weightless_ = 0;
  std::size_t scored_ = 0;
  bool is_weighted_ = false;
  std::string source_ = Table().source();
};

/// All scores of one model, with its conformal intervals if it is calibrated. `watch` sees each block that counts.
Evaluation score_source(const Model& model, const Schema& schema, TableSource& source, const EvaluationOptions& options,
                        const Notify& notify, const std::function<void(const ScoredRows&)>& watch = {});

}  // namespace mixden::detail

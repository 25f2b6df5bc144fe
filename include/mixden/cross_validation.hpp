#pragma once

#include <vector>

#include "mixden/estimator.hpp"

namespace mixden {

struct CrossValidationOptions {
  int folds = 5;
  EvaluationOptions evaluation{};
  /// Whether to say which folds are being fitted: to `notify`, or else on standard error.
  bool progress = false;
  /// 0 is all cores.
  int threads = 0;
  Notify notify{};
};

struct CrossValidation {
  /// The scores of all folds' held-out rows together.
  Evaluation scores;
  /// The NLL of each fold.
  std::vector<double> fold_nlls;
};

/// The text that `mixden cross-validate` prints, and the object that it writes with --json.
std::string to_string(const CrossValidation& result);
std::string to_json(const CrossValidation& result);

/// Fits an estimator once for each fold, search included, and scores it on the rows that it did not see. The folds are
/// a seeded random choice. With `time` or `validate_on_tail` they are consecutive, and each fit sees only earlier rows:
/// the rows are cut into folds + 1 pieces, and the first is never scored. Copies and groups stay in one piece. Rows
/// without any target are left out. Throws DataError if there are too few rows for the pieces.
///
///     md::cross_validate({.targets = {"speed"}, .family = "student_t"}, table).scores.nll;
CrossValidation cross_validate(const EstimatorOptions& estimator_options, const Table& table,
                               const CrossValidationOptions& options = {});

}  // namespace mixden

#include "mixden/cross_validation.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "estimator/folds.hpp"
#include "estimator/schema.hpp"

namespace mixden {

using namespace detail;

CrossValidation cross_validate(const EstimatorOptions& estimator, const Table& table,
                               const CrossValidationOptions& options) {
  require(options.folds >= 2, "folds", options.folds, "at least 2");
  // The first piece of a time series has no past to learn from.
  const std::size_t skipped = estimator.validate_on_tail ? 1 : 0;
  const std::size_t pieces = options.folds + skipped;
  if (table.rows() < pieces)
    fail<DataError>("{} has {} row(s), too few for {} folds", table.source(), table.rows(), options.folds);

  CrossValidation result;
  Evaluator evaluator(options.evaluation);
  std::size_t rows = 0;
  for (std::size_t piece = skipped; piece < pieces; ++piece) {
    if (options.progress) fmt::print(stderr, "Fitting fold {} of {}\n", result.folds.size() + 1, options.folds);
    Fold fold = fold_of(table.rows(), pieces, piece, estimator.validate_on_tail, mix(estimator.seed, "folds"));
    std::ranges::sort(fold.kept);
    Estimator fitted(estimator);
    fitted.fit(table.select(fold.kept), {.progress = false, .threads = options.threads});
    const Table held = table.select(fold.held);
    fitted.evaluate(held, evaluator);
    rows += held.rows();
    result.folds.push_back(-fitted.score(held));
  }
  result.scores = evaluator.result();
  note_omissions(result.scores, rows, estimator);
  return result;
}

}  // namespace mixden

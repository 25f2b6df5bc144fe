#include "mixden/cross_validation.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "estimator/fitting.hpp"
#include "estimator/folds.hpp"
#include "estimator/options.hpp"
#include "estimator/row_statistics.hpp"
#include "estimator/scorer.hpp"

namespace mixden {

using namespace detail;

CrossValidation cross_validate(const EstimatorOptions& estimator_options, const Table& table,
                               const CrossValidationOptions& options) {
  check(estimator_options);
  require(options.folds >= 2, "folds", options.folds, "at least 2");
  // The first piece of a time series has no past to learn from.
  const std::size_t skipped = estimator_options.validate_on_tail ? 1 : 0;
  const std::size_t pieces = options.folds + skipped;
  const Table rows = table.select(observed_rows(without_marks(table, estimator_options.missing), estimator_options));
  if (rows.rows() < pieces)
    fail<DataError>("{} has {} row(s) with a target, too few for {} folds", table.source(), rows.rows(), options.folds);

  CrossValidation result;
  std::map<std::string, std::string> left_out;
  Scorer scorer(options.evaluation, table.rows() - rows.rows());
  const EstimatorRun run{.progress = false, .threads = options.threads};
  for (std::size_t piece = skipped; piece < pieces; ++piece) {
    if (options.progress)
      std::fputs(fmt::format("Fitting fold {} of {}\n", result.fold_nlls.size() + 1, options.folds).c_str(), stderr);
    Fold fold =
        fold_of(rows.rows(), pieces, piece, estimator_options.validate_on_tail, mix(estimator_options.seed, "folds"));
    std::ranges::sort(fold.kept);
    const Table kept = rows.select(fold.kept);
    const Table held = rows.select(fold.held);
    HeldTable source(kept);
    TrainingTable training(source, estimator_options, run, {.scored = &held});
    const Model model = fit_afresh(training, run);
    const std::optional<ScoredRows> scored = scorer.add(model, training.schema(), held);
    result.fold_nlls.push_back(scored ? -weighted_mean_of(scored->log_prob.values(), scored->weights) : NAN);
    for (const auto& [name, reason] : training.schema().encoder().left_out)
      left_out.try_emplace(name, fmt::format("left out \"{}\": {}", printable(name), printable(reason)));
  }
  result.scores = scorer.result(estimator_options);
  for (const auto& [name, note] : left_out) result.scores.notes.push_back(note);
  return result;
}

}  // namespace mixden

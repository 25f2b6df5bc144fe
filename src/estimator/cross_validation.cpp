#include "mixden/cross_validation.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "estimator/fitting.hpp"
#include "estimator/scorer.hpp"
#include "evaluation/log_score.hpp"
#include "evaluation/report/tables.hpp"
#include "runtime/jobs.hpp"

namespace mixden {

using namespace detail;

namespace {

/// Folds are fitted side by side only up to this many cells. A larger table keeps all cores busy within one fit, and a
/// copy of it for each core would take much memory.
constexpr std::size_t most_cells_side_by_side = std::size_t{1} << 22U;

struct FittedFold {
  Model model;
  Schema schema;
  Table held;
};

FittedFold fit_fold(const EstimatorOptions& options, const Table& rows, const Fold& fold, int threads) {
  const Table kept = rows.select(fold.kept);
  Table held = rows.select(fold.held);
  HeldTable source(kept);
  const EstimatorRun run{.threads = threads};
  TrainingTable training(source, options, run, {.scored = &held});
  Model model = fit_afresh(training, run);
  attach_baseline(model, training.sample());
  return {model, training.schema(), std::move(held)};
}

std::vector<Fold> cut_folds(const EstimatorOptions& options, const Table& rows, std::size_t count) {
  if (rows.rows() < count)
    fail<DataError>("{} has {} row(s) with a target, too few for {} folds", rows.source(), rows.rows(), count);
  const Pass pass = [&](const auto& visit) { visit(rows); };
  const RowOrder order(options, Encoder::learn(request_for(options), pass), pass);
  // The first piece in time has no past to learn from.
  const std::vector<double> places = order.places(rows, 0);
  std::vector<Fold> folds = folds_of(places, count + (order.is_in_time() ? 1 : 0), order.is_in_time());
  if (folds.size() == count) return folds;
  fail<DataError>("{} has {} distinct row(s), group(s) or time(s), too few for {} folds", rows.source(),
                  count_distinct(places), count);
}

}  // namespace

CrossValidation cross_validate(const EstimatorOptions& estimator_options, const Table& table,
                               const CrossValidationOptions& options) {
  validate(estimator_options);
  require(options.folds >= 2, "folds", options.folds, "at least 2");
  const Table marked = without_marks(table, estimator_options.missing);
  const std::vector<std::size_t> observed = observed_rows(marked, estimator_options);
  const Table rows = table.select(observed);
  const std::vector<Fold> folds = cut_folds(estimator_options, marked.select(observed), options.folds);

  CrossValidation result;
  std::set<std::string> left_out;
  Scorer scorer(options.evaluation, estimator_options.targets.size(), table.rows() - rows.rows());
  const int cores = thread_count(options.threads);
  // Widths that the user chose may be such that memory holds only one network.
  const bool is_small = rows.rows() * rows.columns().size() <= most_cells_side_by_side &&
                        std::ranges::all_of(estimator_options.hidden, [](int width) { return width <= 512; });
  for (int first = 0; first < options.folds;) {
    const int count = std::min(is_small ? cores : 1, options.folds - first);
    const std::string which =
        count == 1 ? fmt::format("fold {}", first + 1) : fmt::format("folds {} to {}", first + 1, first + count);
    Notices(options.notify, options.progress).begin(fmt::format("Fitting {} of {}", which, options.folds));
    std::vector<std::optional<FittedFold>> fitted(count);
    run_jobs(count, count,
             [&](std::size_t k) { fitted[k] = fit_fold(estimator_options, rows, folds[first + k], cores / count); });
    for (const std::optional<FittedFold>& fold : fitted) {
      const std::optional<ScoredRows> scored = scorer.add(fold->model, fold->schema, fold->held);
      result.fold_nlls.push_back(scored ? -mean_log_prob(scored->log_prob.values(), scored->weights) : NAN);
      for (std::string& line : fold->schema.encoder().describe_left_out()) left_out.insert(std::move(line));
    }
    first += count;
  }
  result.scores = scorer.result(estimator_options);
  result.scores.notes.insert(result.scores.notes.end(), left_out.begin(), left_out.end());
  return result;
}

std::string to_string(const CrossValidation& result) { return scores_text(result.scores, result.fold_nlls); }

std::string to_json(const CrossValidation& result) {
  Json json = scores_json(result.scores);
  for (const double nll : result.fold_nlls) json["fold_nlls"].push_back(number_to_json(nll));
  return dump_json(json);
}

}  // namespace mixden

#include "estimator/trial_fits.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "core/memory.hpp"
#include "data/blocks.hpp"
#include "estimator/choices.hpp"
#include "estimator/network.hpp"
#include "estimator/recipe.hpp"
#include "estimator/training_table.hpp"
#include "kernels/lines.hpp"
#include "mixden/error.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

/// Enough to set the coverage of an interval to within a point.
constexpr std::size_t held_rows_wanted = 2000;
/// The size of the sample on which families and components are compared, if the table is not tuned on.
constexpr std::size_t most_rows_to_compare = 30'000;

Examples thinned(const Examples& examples) {
  std::vector<std::size_t> rows = row_range(0, examples.rows());
  std::erase_if(rows, [&](std::size_t row) { return mix(0, row) % examples.rows() >= most_rows_to_compare; });
  return examples.select(rows);
}

}  // namespace

TrialFits::TrialFits(const TrainingTable& table, int threads, int kept_epoch)
    : table_(table), threads_(threads), kept_epoch_(kept_epoch) {
  const Examples examples = is_tuned(table.options(), table.rows()) ? table.sample() : thinned(table.sample());
  rows_ = examples.rows();
  options_ = sized_for(table.options(), rows_);
  options_.ensemble = 1;
  if (rows_ < fewest_to_tune) return;
  // In time, a fit trains only on what precedes its fold, so the folds are short and late.
  const std::size_t pieces = table.is_in_time() || rows_ >= 4 * held_rows_wanted ? 10 : 5;
  const std::size_t wanted =
      std::min<std::size_t>((held_rows_wanted * pieces + rows_ - 1) / rows_, table.is_in_time() ? 4 : 5);
  std::vector<Fold> folds = folds_of(examples.places, pieces, table.is_in_time(), wanted);
  // The folds with the highest places come first, so that a search on few folds uses the latest rows.
  std::ranges::reverse(folds);
  for (const auto& [kept, held] : folds) {
    Examples training = examples.select(kept);
    CategoryCounts counts(table.schema().encoder(), training);
    folds_.push_back({std::move(training), examples.select(held), std::move(counts)});
  }
}

double TrialFits::work_of(const Candidate& settings) const {
  const Parts& fold = folds_.at(0);
  return detail::work_of({options_, table_.schema().encoder(), table_.study(), settings, fold.counts},
                         fold.kept.rows());
}

const TrialFits::Trial& TrialFits::find_or_add(const Candidate& settings, std::size_t fold, int twin) {
  const auto found = std::ranges::find_if(trials_, [&](const Trial& each) {
    return is_same(each.settings, settings) && each.fold == fold && each.twin == twin;
  });
  if (found != trials_.end()) return *found;
  work_done_ += work_of(settings);
  return trials_.emplace_back(Trial{settings, fold, twin});
}

void TrialFits::run() {
  const std::size_t first = std::exchange(trials_done_, trials_.size());
  const std::size_t jobs = trials_.size() - first;
  if (jobs == 0) return;
  const Encoder& encoder = table_.schema().encoder();
  // No more fits run side by side than half the memory holds.
  const double room = memory_limit() / 2 /
                      network_bytes({options_, encoder, table_.study(), trials_.back().settings, folds_[0].counts});
  const int cores = thread_count(threads_);
  const auto side_by_side = static_cast<int>(std::clamp<double>(room, 1, std::min<std::size_t>(cores, jobs)));
  // Fits side by side are quicker than threads that share one. But where a batch has several tiles, the fits that
  // would be left over for a last round share the cores among them.
  const std::size_t left_over = options_.batch_size > tile_rows ? jobs % side_by_side : 0;
  const auto run_some = [&](std::size_t from, std::size_t count, int at_once) {
    run_jobs(count, at_once, [&](std::size_t job) { run(trials_[from + job], {.threads = cores / at_once}); });
  };
  run_some(first, jobs - left_over, side_by_side);
  if (left_over > 0) run_some(trials_.size() - left_over, left_over, static_cast<int>(left_over));
}

void TrialFits::run(Trial& trial, Execution execution) const {
  const auto& [kept, held, counts] = folds_[trial.fold];
  EstimatorOptions options = options_;
  options.seed = mix(mix(options.seed, trial.fold), trial.twin);
  const Blueprint blueprint{options, table_.schema().encoder(), table_.study(), trial.settings, counts};
  FitOptions plan = plan_run(blueprint, kept.rows(), kept.loss);
  if (kept_epoch_ != 0) {
    plan.epochs = kept_epoch_;
    plan.weight_averaging = weight_averaging;
  }
  plan.progress = false;
  plan.execution = execution;
  plan.sample_weights = kept.tables().sample_weights;
  try {
    Model model = build_model(blueprint);
    model.set_execution(execution);
    fit(model, kept.x, kept.y, plan);
    trial.scores = WideningScores(model, held);
  } catch (const NumericError& error) {
    trial.failure = error.what();
  }
}

std::optional<WideningScores> TrialFits::scores_of(const Candidate& settings, std::size_t folds, int twin) {
  WideningScores all;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const Trial& trial = find_or_add(settings, fold, twin);
    all.append(trial.scores);
    if (trial.failure.empty()) continue;
    failure_ = trial.failure;
    return std::nullopt;
  }
  return all;
}

std::vector<Tried> TrialFits::compare(const std::vector<Candidate>& candidates, std::size_t folds) {
  for (const Candidate& candidate : candidates) {
    for (std::size_t fold = 0; fold < folds; ++fold) find_or_add(candidate, fold, 0);
  }
  run();
  std::vector<Tried> results;
  for (const Candidate& candidate : candidates) {
    Tried& tried = results.emplace_back(Tried{candidate});
    tried.settings.nll = INFINITY;
    const std::optional<WideningScores> scores = scores_of(candidate, folds, 0);
    if (!scores) continue;
    WideningScores::Best best = scores->best();
    tried.settings.widening = best.factor;
    tried.settings.nll = best.mean;
    tried.losses = std::move(best.losses);
  }
  return results;
}

double TrialFits::widening(const Candidate& settings, int members, std::size_t folds) {
  const int twins = std::min(members, 2);
  for (std::size_t fold = 0; fold < folds; ++fold) {
    for (int twin = 0; twin < twins; ++twin) find_or_add(settings, fold, twin);
  }
  run();
  const std::optional<WideningScores> first = scores_of(settings, folds, 0);
  const std::optional<WideningScores> second = scores_of(settings, folds, twins - 1);
  if (!first || !second) return settings.widening;
  const double for_one = std::sqrt(first->factor() * second->factor());
  const double factor = members == 1 ? for_one : widening_for(members, for_one, first->mixed_with(*second).factor());
  // A spread that few rows have shown is itself uncertain, as Student's t has it.
  return factor * (1 + 2 / table_.study().independent_rows);
}

}  // namespace mixden::detail

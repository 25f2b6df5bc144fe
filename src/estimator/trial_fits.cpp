#include "estimator/trial_fits.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "core/memory.hpp"
#include "estimator/folds.hpp"
#include "estimator/network.hpp"
#include "estimator/recipe.hpp"
#include "estimator/widening.hpp"
#include "mixden/error.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

/// Enough to tell apart candidates that differ by a few hundredths of a nat.
constexpr std::size_t held_rows_wanted = 800;

std::vector<Parts> make_folds(const Examples& examples, bool tail, std::uint64_t seed) {
  const std::size_t rows = examples.rows();
  // A time series trains only on what precedes each fold, so its folds are short and late.
  const std::size_t pieces = std::min<std::size_t>(rows, tail || rows >= 10 * held_rows_wanted ? 10 : 5);
  const std::size_t count =
      std::min({(held_rows_wanted * pieces + rows - 1) / rows, tail ? pieces / 3 + 1 : pieces, std::size_t{5}});
  std::vector<Parts> folds;
  for (std::size_t piece = pieces - count; piece < pieces; ++piece) {
    const auto [kept, held] = fold_of(rows, pieces, piece, tail, mix(seed, "trials"));
    folds.push_back({examples.select(kept), examples.select(held)});
  }
  return folds;
}

}  // namespace

TrialFits::TrialFits(EstimatorOptions options, const Encoder& encoder, const Examples& examples, int threads)
    : options_(std::move(options)),
      encoder_(encoder),
      rows_(examples.rows()),
      threads_(threads),
      folds_(make_folds(examples, options_.validate_on_tail, options_.seed)) {}

std::vector<Tried> TrialFits::run(const std::vector<Candidate>& candidates, int members) {
  const std::size_t jobs = candidates.size() * folds_.size();
  std::vector<WideningScores> scores(jobs);
  std::vector<std::string> failures(jobs);
  if (jobs == 0) return {};
  // Only so many run side by side as half the memory holds.
  const double room =
      memory_limit() / 2 / (members * network_bytes({options_, encoder_, candidates.back(), folds_[0].kept}));
  const int cores = thread_count(threads_);
  const auto side_by_side = static_cast<int>(std::clamp<double>(room, 1, std::min<std::size_t>(cores, jobs)));
  const Execution each{.threads = cores / side_by_side};
  run_jobs(jobs, side_by_side, [&](std::size_t job) {
    const Candidate& settings = candidates[job / folds_.size()];
    const auto& [kept, held] = folds_[job % folds_.size()];
    EstimatorOptions options = options_;
    options.ensemble = members;
    options.seed = mix(options.seed, job % folds_.size());
    FitOptions plan = plan_run(options, settings, rows_, kept.rows());
    plan.progress = false;
    plan.execution = each;
    try {
      Model model = build_model({options, encoder_, settings, kept});
      model.set_execution(each);
      kept.fit(model, plan);
      scores[job] = WideningScores(model, held);
    } catch (const NumericError& error) {
      failures[job] = error.what();
    }
  });

  std::vector<Tried> results;
  for (const Candidate& candidate : candidates) {
    WideningScores all;
    bool has_failed = false;
    for (std::size_t job = results.size() * folds_.size(), fold = 0; fold < folds_.size(); ++fold, ++job) {
      all.append(scores[job]);
      if (failures[job].empty()) continue;
      has_failed = true;
      failure_ = failures[job];
    }
    Tried& tried = results.emplace_back(Tried{candidate});
    tried.settings.nll = INFINITY;
    if (has_failed) continue;
    WideningScores::Best best = all.best();
    tried.settings.widening = best.factor;
    tried.settings.nll = best.mean;
    tried.losses = std::move(best.losses);
  }
  return results;
}

}  // namespace mixden::detail

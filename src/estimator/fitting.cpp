#include "estimator/fitting.hpp"

#include "core/fail.hpp"
#include "core/memory.hpp"
#include "estimator/network.hpp"
#include "estimator/options.hpp"
#include "estimator/recipe.hpp"
#include "estimator/search.hpp"
#include "estimator/widening.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/conformal.hpp"

namespace mixden::detail {
namespace {

void add_run(FitOptions& plan, const EstimatorRun& run) {
  plan.callbacks.insert(plan.callbacks.end(), run.callbacks.begin(), run.callbacks.end());
  plan.progress = run.progress;
  plan.execution.threads = run.threads;
}

/// Those of the run that a file holds, if it is this one.
Choices saved_choices(const EstimatorOptions& options, const std::filesystem::path& path) {
  const Model saved = load(path);
  const std::optional<EstimatorOptions> before = attached_options(saved);
  const std::optional<Choices> choices = attached_choices(saved);
  const auto expect = [&](bool same, std::string_view what) {
    if (!same) fail<FileError>("cannot resume from {}: it was saved with {}", path.string(), what);
  };
  expect(before && choices && optimizer_of(saved), "no estimator's run in it");
  expect(before->targets == options.targets && before->features == options.features, "other data: the columns differ");
  expect(before->family == options.family && before->trials == options.trials &&
             before->components == options.components && before->hidden == options.hidden &&
             before->ensemble == options.ensemble,
         "another model: the family, components, hidden layers or ensemble differ");
  expect(before->learning_rate == options.learning_rate, "another learning rate");
  expect(before->epochs == options.epochs, "another number of epochs, which the learning rate's schedule follows");
  return *choices;
}

/// Before any work, since the system may end a process that outgrows the memory without a word.
void check_memory(const TrainingTable& table) {
  const EstimatorOptions options = sized_for(table.options(), table.rows());
  const Candidate settings = first_candidate(options, table.sample().facts, table.rows());
  const double needed = options.ensemble * network_bytes(options, settings, table.sample());
  if (needed <= memory_limit()) return;
  fail<ArgumentError>(
      "there is not enough memory: training this model takes at least {:.1f} GB, and the limit here is {:.1f} GB; "
      "choose "
      "narrower hidden layers, fewer components or a smaller ensemble",
      needed / 1e9, memory_limit() / 1e9);
}

Model start_model(const TrainingTable& table, const Choices& choices) {
  Model model = build_model(sized_for(table.options(), table.rows()), choices.chosen, table.training_sample());
  table.schema().attach_to(model);
  attach_choices(model, choices);
  return model;
}

}  // namespace

Model fit_afresh(TrainingTable& table, const EstimatorRun& run) {
  const EstimatorOptions& options = table.options();
  const std::size_t rows = table.rows();
  check_memory(table);
  Choices choices =
      run.resume_from.empty() ? search(options, table.sample(), rows, run) : saved_choices(options, run.resume_from);

  FitOptions plan = plan_training(sized_for(options, rows), choices.chosen, rows, run.validation != nullptr);
  add_run(plan, run);
  Model model = start_model(table, choices);
  plan.resume = !run.resume_from.empty();
  if (plan.resume) restore(run.resume_from, model);
  table.fit(model, plan);

  // A few rows would only add noise to what trial fits found, or to no widening at all.
  constexpr std::size_t fewest_to_widen_by = 50;
  if (const Examples& validation = table.validation_sample(); validation.rows() >= fewest_to_widen_by) {
    const WideningScores scores(model, validation);
    // A run that kept its best epoch has seldom overfitted, so there the rows must show a need.
    choices.chosen.widening = is_tuned(options, rows) ? scores.best().factor : scores.clearly_best();
    set_widening(model, choices.chosen.widening);
    attach_choices(model, choices);
  }
  if (options.conformal > 0) calibrate(model, table.calibration_sample().x, table.calibration_sample().y);
  return model;
}

Model fit_further(const std::optional<Model>& model, TrainingTable& table, int epochs, const EstimatorRun& run) {
  EstimatorOptions sized = sized_for(table.options(), table.rows());
  sized.epochs = epochs;
  if (!model) check_memory(table);
  Model trained = model ? *model : start_model(table, {first_candidate(sized, table.sample().facts, table.rows())});
  FitOptions plan{.epochs = epochs, .batch_size = sized.batch_size, .seed = sized.seed};
  if (!optimizer_of(trained)) plan.optimizer = steady_optimizer(sized);
  add_run(plan, run);
  table.fit(trained, plan);
  return trained;
}

}  // namespace mixden::detail

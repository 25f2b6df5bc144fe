#include "estimator/fitting.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/memory.hpp"
#include "estimator/network.hpp"
#include "estimator/options.hpp"
#include "estimator/recipe.hpp"
#include "estimator/search.hpp"
#include "estimator/widening.hpp"
#include "mixden/conformal.hpp"

namespace mixden::detail {
namespace {

void add_run(FitOptions& plan, const EstimatorRun& run) {
  plan.callbacks.insert(plan.callbacks.end(), run.callbacks.begin(), run.callbacks.end());
  plan.progress = run.progress;
  plan.notify = run.notify;
  plan.execution.threads = run.threads;
}

/// Those of the run that a file holds, if it is this one.
Choices saved_choices(const TrainingTable& table, const Model& saved, const std::filesystem::path& path) {
  const EstimatorOptions& options = table.options();
  const std::optional<EstimatorOptions> before = attached_options(saved);
  const std::optional<Choices> choices = attached_choices(saved);
  const auto expect = [&](bool same, std::string_view what) {
    if (!same) fail<FileError>("cannot resume from {}: it was saved with {}", path.string(), what);
  };
  expect(before && choices && optimizer_of(saved), "no estimator's run in it");
  expect(before->targets == options.targets && before->features == options.features, "other data: the columns differ");
  // The digest of the rows sees only the codes.
  const Encoder& now = table.schema().encoder();
  const Encoder then = Schema::of(saved).encoder();
  const auto same_labels = [](const ColumnCode& a, const ColumnCode& b) { return a.labels == b.labels; };
  expect(std::ranges::equal(now.features, then.features, same_labels) &&
             std::ranges::equal(now.targets, then.targets, same_labels),
         "other data: the categories or classes differ");
  expect(before->family == options.family && before->trials == options.trials &&
             before->components == options.components && before->hidden == options.hidden &&
             before->ensemble == options.ensemble && !before->trunk == !options.trunk && !before->head == !options.head,
         "another model: the family, components, hidden layers, trunk, head or ensemble differ");
  expect(before->learning_rate == options.learning_rate, "another learning rate");
  expect(before->epochs == options.epochs, "another number of epochs, which the learning rate's schedule follows");
  return *choices;
}

/// Before any work, since the system may end a process that outgrows the memory without a word.
void check_network(const TrainingTable& table) {
  const EstimatorOptions options = sized_for(table.options(), table.rows());
  const Candidate settings = first_candidate(options, table.sample().facts, table.rows());
  const Blueprint blueprint{options, table.schema().encoder(), settings, table.sample()};
  if (const double needed = options.ensemble * network_bytes(blueprint); needed > memory_limit()) {
    fail<ArgumentError>(
        "there is not enough memory: training this model takes at least {:.1f} GB, and the limit here is {:.1f} GB; "
        "choose narrower hidden layers, fewer components or a smaller ensemble",
        needed / 1e9, memory_limit() / 1e9);
  }
  check_own_parts(blueprint);
}

Model start_model(const TrainingTable& table, const Choices& choices) {
  Model model = build_model(
      {sized_for(table.options(), table.rows()), table.schema().encoder(), choices.chosen, table.training_sample()},
      &table.training_moments());
  table.schema().attach_to(model);
  attach_choices(model, choices);
  return model;
}

}  // namespace

Model fit_afresh(TrainingTable& table, const EstimatorRun& run) {
  const EstimatorOptions& options = table.options();
  const std::size_t rows = table.rows();
  // A run goes on with the network that it has, which another release may have built otherwise.
  const std::optional<Model>& saved = table.resumed_model();
  if (!saved) check_network(table);
  Choices choices = saved ? saved_choices(table, *saved, run.resume_from) : search(table, run);
  Model model = saved ? *saved : start_model(table, choices);

  FitOptions plan = plan_training(sized_for(options, rows), choices.chosen, rows, run.validation != nullptr);
  add_run(plan, run);
  plan.resume = saved.has_value();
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
  if (!model) check_network(table);
  Model trained = model ? *model : start_model(table, {first_candidate(sized, table.sample().facts, table.rows())});
  FitOptions plan{.epochs = epochs, .batch_size = sized.batch_size, .seed = sized.seed};
  if (!optimizer_of(trained)) plan.optimizer = steady_optimizer(sized);
  add_run(plan, run);
  table.fit(trained, plan);
  return trained;
}

}  // namespace mixden::detail

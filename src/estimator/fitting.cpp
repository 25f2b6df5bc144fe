#include "estimator/fitting.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/memory.hpp"
#include "estimator/families.hpp"
#include "estimator/features.hpp"
#include "estimator/network.hpp"
#include "estimator/recipe.hpp"
#include "estimator/resuming.hpp"
#include "estimator/search.hpp"
#include "estimator/trial_fits.hpp"
#include "mixden/callbacks.hpp"
#include "mixden/conformal.hpp"
#include "training/run_state.hpp"

namespace mixden::detail {
namespace {

void add_run(FitOptions& plan, const EstimatorRun& run) {
  plan.callbacks.insert(plan.callbacks.end(), run.callbacks.begin(), run.callbacks.end());
  plan.progress = run.progress;
  plan.notify = run.notify;
  plan.execution.threads = run.threads;
}

/// The options and settings of one model for a table.
struct Design {
  Design(const TrainingTable& rows, Candidate chosen, int members)
      : table(rows), options(sized_for(table.options(), table.rows())), settings(std::move(chosen)) {
    options.ensemble = members;
  }

  Blueprint blueprint() const { return {options, table.schema().encoder(), table.study(), settings, table.counts()}; }

  const TrainingTable& table;
  EstimatorOptions options;
  Candidate settings;
};

/// Refuses a network that is too large, or whose own trunk or head is unusable.
void check_network(const Design& design) {
  require_memory_to_train(design.options.ensemble * network_bytes(design.blueprint()));
  check_own_parts(design.blueprint());
}

Design first_design(const TrainingTable& table, EstimatorOptions options, int members_by_default) {
  const int members = options.ensemble != 0 ? options.ensemble : members_by_default;
  return {table, first_candidate(sized_for(std::move(options), table.rows()), table.study().facts, table.rows()),
          members};
}

Model start_model(const Design& design, const Choices& choices) {
  Model model = build_model(design.blueprint());
  design.table.schema().attach_to(model);
  attach_choices(model, choices);
  return model;
}

int best_epoch(const Model& model) {
  const History history = history_of(model);
  const std::vector<double>& losses = history["val_loss"];
  return static_cast<int>(std::ranges::min_element(losses) - losses.begin()) + 1;
}

/// The widening that suits the trained model. Absent if the search has already found it, or too few rows can show it.
std::optional<double> last_widening(const TrainingTable& table, const EstimatorRun& run, const Model& model,
                                    const Candidate& settings, bool keeps_best) {
  const Examples& validation = table.validation_sample();
  // Revision 0 is a run that release 1.0 began.
  const bool is_new = table.schema().encoder().revision > 0;
  if (is_new && !table.has_rows_to_widen_by() && is_tuned(table.options(), table.rows())) return std::nullopt;
  // A few validation rows that also chose the epoch would flatter the model. Trial fits of the same length do not.
  constexpr std::size_t most_to_fold = 10'000;
  if (is_new && !table.has_rows_to_widen_by() && table.rows() <= most_to_fold && !has_unfinished_run(model)) {
    TrialFits fits(table, run.threads, keeps_best ? best_epoch(model) : 0);
    if (fits.folds() == 0) return std::nullopt;
    Notices(run.notify, run.progress).begin("Checking the spread on held-out rows");
    return fits.widening(settings, count_networks(model), std::min<std::size_t>(fits.folds(), 1 + 2000 / table.rows()));
  }
  return validation.rows() >= 50 ? std::optional(WideningScores(model, validation).factor()) : std::nullopt;
}

}  // namespace

Model fit_afresh(TrainingTable& table, const EstimatorRun& run) {
  std::optional<Model> model = table.resumed_model();
  Choices choices;
  FitOptions plan;
  if (model) {
    choices = saved_choices(table.schema(), *model, run.resume_from);
    plan = saved_plan(*model);
    plan.epochs = choices.chosen.epochs != 0 ? choices.chosen.epochs : saved_epochs(*model, table.rows());
    plan.loss =
        table.schema().encoder().revision > 0 ? tamed(table.sample().loss, table.study().facts) : table.sample().loss;
  } else {
    check_network(first_design(table, table.options(), 2));
    Decision decision = search(table, run);
    choices = std::move(decision.choices);
    const Design design(table, choices.chosen, decision.members);
    check_network(design);
    model = start_model(design, choices);
    plan = plan_run(design.blueprint(), table.training_rows(), table.sample().loss);
    // Without tuning, nothing has shown that the end of the run is its best part, so the run keeps its best epoch.
    if (!is_tuned(design.options, table.rows()) && table.validation_sample().rows() > 0)
      plan.weight_averaging = weight_averaging;
  }
  const bool keeps_best = plan.weight_averaging != 0;
  if (keeps_best) plan.callbacks = {EarlyStopping({.patience = plan.epochs})};
  add_run(plan, run);
  table.fit(*model, plan);

  if (const std::optional<double> factor = last_widening(table, run, *model, choices.chosen, keeps_best)) {
    choices.chosen.widening = *factor;
    set_widening(*model, *factor);
    attach_choices(*model, choices);
  }
  if (table.options().conformal > 0) calibrate(*model, table.calibration_sample().x, table.calibration_sample().y);
  return *model;
}

Model fit_further(std::optional<Model> model, TrainingTable& table, int epochs, const EstimatorRun& run) {
  EstimatorOptions sized = sized_for(table.options(), table.rows());
  sized.ensemble = std::max(sized.ensemble, 1);
  if (model) {
    extend_ranges(*model, table.study());
    table.schema().attach_to(*model);
  } else {
    // The family is not suited to the values, since the first rows need not show what later ones hold.
    EstimatorOptions options = table.options();
    options.epochs = epochs;
    if (is_open(options.family) && !options.head && options.exposure.empty())
      options.family = family_for_numbers(usual_family, table.study().facts);
    const Design design = first_design(table, options, 4);
    check_network(design);
    sized = design.options;
    model = start_model(design, {design.settings});
  }
  FitOptions plan{.epochs = epochs,
                  .batch_size = sized.batch_size,
                  .loss = tamed(table.sample().loss, table.study().facts),
                  .seed = sized.seed};
  if (!optimizer_of(*model)) plan.optimizer = steady_optimizer(sized);
  add_run(plan, run);
  table.fit(*model, plan);
  return *model;
}

}  // namespace mixden::detail

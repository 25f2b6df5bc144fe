#include "mixden/estimator.hpp"

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "data/blocks.hpp"
#include "estimator/choices.hpp"
#include "estimator/estimator_file.hpp"
#include "estimator/fit_warnings.hpp"
#include "estimator/fitting.hpp"
#include "estimator/options.hpp"
#include "estimator/scale_floor.hpp"
#include "estimator/scorer.hpp"
#include "evaluation/log_score.hpp"
#include "mixden/cluster.hpp"
#include "mixden/conformal.hpp"

namespace mixden {

using namespace detail;

namespace {

EstimatorRun with_callbacks(const std::vector<AnyCallback>& own, EstimatorRun run) {
  run.callbacks.insert(run.callbacks.begin(), own.begin(), own.end());
  return run;
}

std::vector<std::string> warnings_of(const Model& model, const TrainingTable& table) {
  std::vector<std::string> lines = table.schema().encoder().notes();
  std::ranges::move(table.study().warnings(table.schema().encoder()), std::back_inserter(lines));
  for (std::string& line : floor_warnings(model, table.sample(), table.options().targets))
    lines.push_back(std::move(line));
  return lines;
}

void together(const EstimatorRun& run, const std::function<void()>& action) {
  run.cluster ? run.cluster->together(action) : action();
}

/// A table's features are one flat input.
Model with_flat_input(const Model& model, int width) {
  if (model.inputs().size() == 1) return model;
  const Tensor features = Input(width, float64);
  std::vector<Tensor> parts;
  int first = 0;
  for (const Tensor& input : model.inputs()) {
    parts.push_back(reshape(slice(features, first, first + input.size()), input.shape()));
    first += input.size();
  }
  return {features, model.call(parts)};
}

}  // namespace

Estimator::Estimator(EstimatorOptions options, std::vector<AnyCallback> callbacks)
    : options_(std::move(options)), callbacks_(std::move(callbacks)), features_were_given_(!options_.features.empty()) {
  validate(options_);
}

Estimator::Estimator(const Estimator& other)
    : options_(other.options_),
      callbacks_(other.callbacks_),
      schema_(other.schema_),
      warnings_(other.warnings_),
      features_were_given_(other.features_were_given_) {
  for (AnyCallback& callback : callbacks_) callback = callback.clone();
  if (other.model_) model_ = other.model_->clone();
}

Estimator& Estimator::operator=(Estimator other) {
  options_ = std::move(other.options_);
  callbacks_ = std::move(other.callbacks_);
  model_ = std::move(other.model_);
  schema_ = std::move(other.schema_);
  warnings_ = std::move(other.warnings_);
  features_were_given_ = other.features_were_given_;
  return *this;
}

Estimator Estimator::from_model(const Model& model, std::vector<std::string> features,
                                std::vector<std::string> targets) {
  const Distribution output = model.outputs().distribution();
  int width = 0;
  for (const Tensor& input : model.inputs()) width += input.size();
  if (width != std::ssize(features))
    fail<ArgumentError>("{} feature(s) are named, but the model takes {} value(s)", features.size(), width);
  if (!output.batch_shape().empty() || size_of(output.event_shape()) != std::ssize(targets))
    fail<ArgumentError>("{} target(s) are named, but the model predicts {}", targets.size(), to_string(output));
  Estimator estimator({.targets = std::move(targets), .features = std::move(features)});
  Model own = with_flat_input(model.clone(), width);
  Schema(estimator.options_, Encoder::plain(estimator.options_.features, estimator.options_.targets)).attach_to(own);
  estimator.adopt(own);
  return estimator;
}

void Estimator::adopt(const Model& model) {
  schema_ = std::make_shared<Schema>(Schema::of(model));
  model_ = model;
  warnings_ = attached_warnings(model);
}

void Estimator::warn(std::vector<std::string> warnings, const EstimatorRun& run) {
  warnings_ = std::move(warnings);
  attach_warnings(*model_, warnings_);
  std::ranges::move(idle_callback_warnings(callbacks_, run.callbacks), std::back_inserter(warnings_));
  Notices(run.notify, run.progress).tell(Notice::Kind::warning, warnings_);
}

History Estimator::fit(const Table& table, const EstimatorRun& run) {
  HeldTable source(table);
  return fit(source, run);
}

History Estimator::fit(TableSource& source, const EstimatorRun& run) {
  EstimatorOptions options = options_;
  if (!features_were_given_) options.features.clear();
  if (run.validation && options.validation_split.value_or(0) != 0)
    fail<ArgumentError>("give a validation table or a validation split, not both");
  const EstimatorRun whole = with_callbacks(callbacks_, run);
  together(run, [&] {
    const bool is_reordered = features_were_given_ && model_ && !has_known_order();
    TrainingTable table(source, options, whole, {.scored = run.validation, .is_reordered = is_reordered});
    Model model = fit_afresh(table, whole);
    attach_baseline(model, table.sample());
    std::vector<std::string> warnings = warnings_of(model, table);
    options_ = table.options();
    adopt(model);
    warn(std::move(warnings), run);
  });
  return history_of(*model_);
}

History Estimator::partial_fit(const Table& table, int epochs, const EstimatorRun& run) {
  if (!run.resume_from.empty())
    fail<ArgumentError>("resume_from is for fit; partial_fit goes on from the estimator as it is");
  EstimatorOptions options = options_;
  // The targets must suit the family that a search chose.
  if (const auto choices = model_ && !options.head ? attached_choices(*model_) : std::nullopt)
    options.family = choices->chosen.family;
  const EstimatorRun whole = with_callbacks(callbacks_, run);
  together(run, [&] {
    HeldTable source(table);
    TrainingTable rows(
        source, options, whole,
        {.holds_out = false, .schema = schema_ ? std::optional(*schema_) : std::nullopt, .scored = run.validation});
    Model model = fit_further(model_, rows, epochs, whole);
    // A baseline that had seen only some of the model's rows would be too easy to beat.
    detach_baseline(model);
    if (!model_) options_ = rows.options();
    adopt(model);
    warn(warnings_of(model, rows), run);
  });
  return history_of(*model_);
}

Candidate Estimator::chosen() const {
  const std::optional<Choices> choices = attached_choices(model());
  if (!choices) fail<ArgumentError>("the model was built elsewhere, so the estimator chose no settings for it");
  return choices->chosen;
}

std::vector<Candidate> Estimator::candidates() const { return attached_choices(model()).value_or(Choices()).compared; }

void Estimator::calibrate(const Table& table) {
  Model calibrated = model();
  const Observations observed = schema().observations(table);
  if (observed.bounds.defined()) fail<ArgumentError>("censored rows cannot calibrate conformal intervals");
  mixden::calibrate(calibrated, inputs(table), observed.values);
}

Bounds Estimator::conformal_interval(const Table& table, double level) const {
  return mixden::conformal_interval(model(), inputs(table), level);
}

std::vector<std::vector<Interval>> Estimator::conformal_region(const Table& table, double level, int target) const {
  return mixden::conformal_region(model(), inputs(table), level, target);
}

const Model& Estimator::model() const {
  if (!model_) fail<ArgumentError>("the estimator has not been fitted");
  return *model_;
}

const Schema& Estimator::schema() const {
  model();
  return *schema_;
}

std::vector<std::string> Estimator::describe_columns() const { return schema().encoder().describe(); }

const std::vector<std::string>& Estimator::classes(std::size_t target) const {
  require(target < options_.targets.size(), "target", target, "the index of a target");
  return schema().classes(target);
}

std::vector<std::string> Estimator::notes(const Table& table) const {
  Tally tally;
  schema().inputs(table, &tally);
  return schema().notes(tally);
}

std::unique_ptr<TableSource> Estimator::open_table(const std::filesystem::path& path,
                                                   const ReadOptions& options) const {
  return schema().open(path, options);
}

Table Estimator::read_table(const std::filesystem::path& path, const ReadOptions& options) const {
  return mixden::read_table(*open_table(path, options));
}

Tensor Estimator::inputs(const Table& table) const { return schema().inputs(table); }

bool Estimator::has_known_order() const { return !schema().encoder().is_reordered; }

Distribution Estimator::predict(const Table& table) const { return model().predict(inputs(table)); }

Tensor Estimator::log_prob(const Table& table) const {
  return Schema::log_prob(model(), inputs(table), schema().observations(table));
}

double Estimator::score(const Table& table) const {
  const Table rows = table.select(schema().observed_rows(table));
  if (rows.rows() == 0) refuse_no_rows(table.source(), table.rows());
  const std::vector<double> weights = scoring_weights(schema(), rows);
  if (std::ranges::max(weights) == 0) refuse_no_weight(table.source());
  return mean_log_prob(log_prob(rows).values(), weights);
}

Evaluation Estimator::evaluate(const Table& table, const EvaluationOptions& options) const {
  HeldTable source(table);
  return evaluate(source, options);
}

Evaluation Estimator::evaluate(TableSource& source, const EvaluationOptions& options, const Notify& notify) const {
  return score_source(model(), schema(), source, options, notify);
}

}  // namespace mixden

#include "mixden/estimator.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "estimator/families.hpp"
#include "estimator/fitting.hpp"
#include "estimator/options.hpp"
#include "estimator/search.hpp"
#include "estimator/spread.hpp"
#include "mixden/conformal.hpp"

namespace mixden {

using namespace detail;

namespace {

void expect_rows(const Table& table) {
  if (table.rows() == 0) fail<DataError>("{} has no rows", table.source());
}

Examples training_examples(const EstimatorOptions& options, const Table& table) {
  expect_rows(table);
  const Tensor y = table.numbers(options.targets);
  const Tensor x = table.numbers(options.features);
  check_targets(options, table);
  return {x, y, y.size()};
}

EstimatorRun with_callbacks(const std::vector<AnyCallback>& own, EstimatorRun run) {
  run.callbacks.insert(run.callbacks.begin(), own.begin(), own.end());
  return run;
}

}  // namespace

Estimator::Estimator(EstimatorOptions options, std::vector<AnyCallback> callbacks)
    : options_(std::move(options)), callbacks_(std::move(callbacks)), features_were_given_(!options_.features.empty()) {
  check(options_);
}

Estimator::Estimator(const Estimator& other)
    : options_(other.options_),
      callbacks_(other.callbacks_),
      warnings_(other.warnings_),
      features_were_given_(other.features_were_given_) {
  for (AnyCallback& callback : callbacks_) callback = callback.clone();
  if (other.model_) model_ = other.model_->clone();
}

Estimator& Estimator::operator=(Estimator other) {
  options_ = std::move(other.options_);
  callbacks_ = std::move(other.callbacks_);
  model_ = std::move(other.model_);
  warnings_ = std::move(other.warnings_);
  features_were_given_ = other.features_were_given_;
  return *this;
}

Estimator Estimator::from_model(const Model& model, std::vector<std::string> features,
                                std::vector<std::string> targets) {
  const Distribution output = model.outputs().distribution();
  if (model.inputs().size() != 1 || model.inputs()[0].size() != std::ssize(features)) {
    fail<ArgumentError>("{} feature(s) are named, but the model takes {} input(s), the first with {} value(s)",
                        features.size(), model.inputs().size(), model.inputs()[0].size());
  }
  if (!output.batch_shape().empty() || size_of(output.event_shape()) != std::ssize(targets))
    fail<ArgumentError>("{} target(s) are named, but the model predicts {}", targets.size(), to_string(output));
  Estimator estimator({.targets = std::move(targets), .features = std::move(features)});
  attach_options(estimator.model_.emplace(model.clone()), estimator.options_);
  return estimator;
}

History Estimator::fit(const Table& table, const EstimatorRun& run) {
  EstimatorOptions options = options_;
  if (!features_were_given_) options.features.clear();
  options.features = choose_features(options, table);
  const Examples examples = training_examples(options, table);
  const Model model = fit_afresh(options, examples, with_callbacks(callbacks_, run));
  warnings_ = floor_warnings(model, examples, options.targets);
  options_ = std::move(options);
  return history_of(model_.emplace(model));
}

History Estimator::partial_fit(const Table& table, int epochs, const EstimatorRun& run) {
  if (!run.resume_from.empty())
    fail<ArgumentError>("resume_from is for fit; partial_fit goes on from the estimator as it is");
  EstimatorOptions options = options_;
  options.features = choose_features(options, table);
  const Examples examples = training_examples(options, table);
  const Model model = fit_further(model_, options, examples, epochs, with_callbacks(callbacks_, run));
  warnings_ = floor_warnings(model, examples, options.targets);
  options_ = std::move(options);
  return history_of(model_.emplace(model));
}

Candidate Estimator::chosen() const {
  const std::optional<Choices> choices = attached_choices(model());
  if (!choices) fail<ArgumentError>("the model was built elsewhere, so the estimator chose no settings for it");
  return choices->chosen;
}

std::vector<Candidate> Estimator::candidates() const { return attached_choices(model()).value_or(Choices()).compared; }

void Estimator::calibrate(const Table& table) {
  Model calibrated = model();
  mixden::calibrate(calibrated, inputs(table), table.numbers(options_.targets));
}

const Model& Estimator::model() const {
  if (!model_) fail<ArgumentError>("the estimator has not been fitted");
  return *model_;
}

Tensor Estimator::inputs(const Table& table) const {
  model();
  check_trials(options_, table);
  return table.numbers(options_.features);
}

Distribution Estimator::predict(const Table& table) const { return model().predict(inputs(table)); }

Tensor Estimator::log_prob(const Table& table) const {
  return model().log_prob(inputs(table), table.numbers(options_.targets));
}

Evaluation Estimator::evaluate(const Table& table, const EvaluationOptions& options) const {
  expect_rows(table);
  Evaluator evaluator(options);
  evaluate(table, evaluator);
  return evaluator.result();
}

void Estimator::evaluate(const Table& table, Evaluator& evaluator) const {
  evaluator.add(predict(table), table.numbers(options_.targets), log_prob(table));
}

double Estimator::score(const Table& table) const {
  const std::vector<double> values = log_prob(table).values();
  expect_rows(table);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace mixden

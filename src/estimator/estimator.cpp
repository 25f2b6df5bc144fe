#include "mixden/estimator.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "estimator/families.hpp"
#include "estimator/options.hpp"
#include "estimator/recipe.hpp"
#include "mixden/checkpoint.hpp"

namespace mixden {

using namespace detail;

namespace {

void expect_rows(const Table& table) {
  if (table.rows() == 0) fail<DataError>("{} has no rows", table.source());
}

void add_run(FitOptions& plan, const std::vector<AnyCallback>& own, const EstimatorRun& run) {
  for (const auto* list : {&own, &run.callbacks})
    plan.callbacks.insert(plan.callbacks.end(), list->begin(), list->end());
  plan.progress = run.progress;
  plan.execution.threads = run.threads;
}

void resume(Model& model, const EstimatorOptions& options, const std::filesystem::path& path) {
  const Model saved = load(path);
  const std::optional<EstimatorOptions> before = attached_options(saved);
  const auto expect = [&](bool same, std::string_view what) {
    if (!same) fail<FileError>("cannot resume from {}: it was saved with {}", path.string(), what);
  };
  expect(before && optimizer_of(saved), "no estimator's run in it");
  expect(before->targets == options.targets && before->features == options.features, "other data: the columns differ");
  expect(before->family == options.family && before->trials == options.trials &&
             before->components == options.components && before->hidden == options.hidden,
         "another model: the family, components or hidden layers differ");
  expect(before->learning_rate == options.learning_rate, "another learning rate");
  restore(path, model);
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

History Estimator::fit(const Table& table, const EstimatorRun& run) {
  EstimatorOptions options = options_;
  if (!features_were_given_) options.features.clear();
  options.features = choose_features(options, table);
  expect_rows(table);
  const Tensor y = table.numbers(options.targets);
  const Tensor x = table.numbers(options.features);
  check_targets(options, table);

  FitOptions plan = plan_training(options, table.rows());
  add_run(plan, callbacks_, run);
  Model model = build_model(options, plan, x, y);
  attach_options(model, options);
  plan.resume = !run.resume_from.empty();
  if (plan.resume) resume(model, options, run.resume_from);
  History history = mixden::fit(model, x, y, plan);
  warnings_ = find_warnings(options, model, x, y);
  options_ = std::move(options);
  model_ = model;
  return history;
}

History Estimator::partial_fit(const Table& table, int epochs, const EstimatorRun& run) {
  if (!run.resume_from.empty())
    fail<ArgumentError>("resume_from is for fit; partial_fit goes on from the estimator as it is");
  expect_rows(table);
  EstimatorOptions options = options_;
  options.features = choose_features(options, table);
  const Tensor y = table.numbers(options.targets);
  const Tensor x = table.numbers(options.features);
  check_targets(options, table);

  FitOptions plan = plan_training(options, table.rows());
  plan.epochs = epochs;
  plan.validation_split = plan.weight_averaging = 0;
  plan.callbacks.clear();
  add_run(plan, callbacks_, run);
  if (model_ && optimizer_of(*model_)) plan.optimizer.reset();
  Model model = model_ ? *model_ : build_model(options, plan, x, y);
  attach_options(model, options);
  History history = mixden::fit(model, x, y, plan);
  warnings_ = find_warnings(options, model, x, y);
  options_ = std::move(options);
  model_ = model;
  return history;
}

const Model& Estimator::model() const {
  if (!model_) fail<ArgumentError>("the estimator has not been fitted");
  return *model_;
}

Distribution Estimator::predict(const Table& table) const {
  check_trials(options_, table);
  return model().predict(table.numbers(options_.features));
}

Tensor Estimator::log_prob(const Table& table) const {
  check_trials(options_, table);
  return model().log_prob(table.numbers(options_.features), table.numbers(options_.targets));
}

double Estimator::score(const Table& table) const {
  const std::vector<double> values = log_prob(table).values();
  expect_rows(table);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace mixden

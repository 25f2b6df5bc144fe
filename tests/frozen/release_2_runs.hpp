// What write_release_2.cpp and release_2_test.cpp share: the questions that each file is asked, and the program's side
// of the saved runs. Nothing here asks for random draws, for an estimate from draws, or for wording.
#pragma once

#include <nlohmann/json.hpp>

#include "frozen/format_1_runs.hpp"

namespace mixden::frozen::release_2 {

using Json = nlohmann::json;
using Values = std::vector<double>;

/// The quantiles and means, as far as the distribution has exact ones.
inline Json summary_of(const Distribution& distribution) {
  Json json = Json::object();
  if (is_answered_from_draws(distribution)) return json;
  try {
    json["quantile"] = distribution.quantile(0.7).values();
    if (const Estimate mean = distribution.mean(); !mean.is_monte_carlo()) json["mean"] = mean.values();
  } catch (const ArgumentError&) {
    return json;
  }
  return json;
}

inline Json answers_of(const Distribution& distribution, const Values& y) {
  Json json = summary_of(distribution);
  json["kind"] = distribution.kind();
  json["log_prob"] = distribution.log_prob(Tensor::shared(distribution.event_shape(), y)).values();
  return json;
}

/// `question` has the rows `x`, their `width`, and in `y` a value for each output that is a distribution.
inline Json answers_of(const Model& model, const Json& question) {
  Json json;
  const Outputs outputs = model.run(Rows(question.at("x").get<Values>(), question.at("width").get<int>()));
  for (const auto& [name, output] : outputs.items()) {
    json[name] = output.is_distribution() ? answers_of(output.distribution(), question.at("y").at(name).get<Values>())
                                          : Json(output.tensor().values());
  }
  return json;
}

/// The distribution that an ONNX file's metadata `parameters_layout` makes of some positive parameters.
inline Json answers_of_layout(const std::string& layout) {
  const Head head = heads::from_onnx_layout(layout);
  Values parameters = numbers(head.width, 53);
  for (double& value : parameters) value += 1.5;
  return answers_of(Decoder(head, float64).distribution(Rows(parameters, head.width)), {2});
}

inline Json settings_of(const Candidate& settings) {
  return {{"family", settings.family}, {"components", settings.components}, {"dropout", settings.dropout},
          {"decay", settings.decay},   {"widening", settings.widening},     {"epochs", settings.epochs},
          {"joint", settings.joint},   {"shortcut", settings.shortcut}};
}

inline Json answers_of(const Estimator& estimator, const Table& table) {
  const EstimatorOptions& options = estimator.options();
  Json json = summary_of(estimator.predict(table));
  json["log_prob"] = estimator.log_prob(table).values();
  json["options"] = {{"targets", options.targets},
                     {"features", options.features},
                     {"missing", options.missing},
                     {"not_missing", options.not_missing},
                     {"group", options.group},
                     {"time", options.time},
                     {"bounds", options.bounds},
                     {"exposure", options.exposure},
                     {"joint", options.joint},
                     {"own_trunk", static_cast<bool>(options.trunk)},
                     {"own_head", options.head.has_value()}};
  json["chosen"] = settings_of(estimator.chosen());
  for (const Candidate& each : estimator.candidates()) json["compared"].push_back(settings_of(each));
  json["callbacks"] = estimator.callbacks().size();
  json["has_known_order"] = estimator.has_known_order();
  for (std::size_t k = 0; k < options.targets.size(); ++k) json["classes"].push_back(estimator.classes(k));
  const BaselineScores baseline = estimator.evaluate(table, {.levels = {0.5}}).baseline.value();
  json["baseline"] = {{"nll", baseline.nll}, {"is_cross_fitted", baseline.is_cross_fitted}};
  if (options.conformal == 0) return json;
  if (estimator.classes().empty()) {
    json["conformal_high"] = estimator.conformal_interval(table, 0.8).high.values();
  } else {
    json["conformal_set"] = conformal_set(estimator.model(), estimator.inputs(table), 0.8);
  }
  return json;
}

inline Json answers_of(const Forecaster& forecaster, const Table& table) {
  Json json;
  const Predictions forecast = forecaster.forecast(table, {.quantiles = {0.1, 0.5, 0.9}});
  for (const Predictions::Column& column : forecast.columns)
    json[column.name] = column.texts.empty() ? Json(column.numbers) : Json(column.texts);
  return json;
}

/// Notes each step's number and loss, and saves the run after the step `saving_step`.
struct StepLog final : Callback {
  void on_step_end(Training& training) override {
    steps.push_back(training.step());
    losses.push_back(training.batch_loss());
    if (training.step() == saving_step) save(path, training.model());
  }

  std::filesystem::path path;
  std::int64_t saving_step = -1;
  std::vector<std::int64_t> steps;
  Values losses;
};

/// One epoch on targets of about 1000 ± 30, from which a head that has never trained takes its units.
inline void fit_in_large_units(Model& model) {
  Values y = numbers(16, 91);
  for (double& value : y) value = 1000 + 50 * value;
  fit(model, Rows(numbers(32, 37), 2), y,
      {.epochs = 1, .batch_size = 8, .optimizer = SGD(0.01), .seed = 5, .progress = false});
}

/// Four epochs of ten steps, each of which looks up at most four of 30 vectors. So the rows of the table, of Adam's
/// state and of the average are at different steps.
inline void train_embedding(Model& model, StepLog& log) {
  Values codes(40);
  for (int row = 0; row < 40; ++row) codes[row] = row * 7 % 29;
  fit(model, codes, numbers(40, 91),
      {.epochs = 4,
       .batch_size = 4,
       .optimizer = AdamW(0.05, 0.1),
       .weight_averaging = 0.9,
       .callbacks = {log},
       .seed = 5,
       .resume = true,
       .progress = false});
}

struct EstimatorJob {
  EstimatorOptions options;
  std::size_t memory_bytes = std::size_t{32} << 20U;
};

/// The runs on policies.csv. Only "run_noisy" has noise: hidden cells, curves and category effects. The others' trunk
/// is blind to the features, so that a step's loss shows which rows the step took.
inline std::map<std::string, EstimatorJob> estimator_jobs() {
  const EstimatorOptions noisy{.targets = {"u"},
                               .features = {"x", "customer"},
                               .family = "normal",
                               .components = 2,
                               .hidden = {2},
                               .batch_size = 32,
                               .learning_rate = 0.02,
                               .epochs = 4,
                               .ensemble = 1,
                               .validation_split = 0.25,
                               .seed = 5};
  EstimatorOptions blind = noisy;
  blind.features = {"x"};
  blind.components = 1;
  blind.trunk = [](const Features& features, const TrunkSettings&) { return 0.0 * features.numbers; };
  EstimatorOptions grouped = blind;
  grouped.group = "customer";
  grouped.conformal = 0.1;
  grouped.ensemble = 2;
  EstimatorOptions timed = blind;
  timed.time = "day";
  // With so little memory, the rows are shuffled in windows.
  return {{"run_noisy", {noisy}}, {"run_groups", {grouped}}, {"run_times", {timed, 1024}}};
}

/// One epoch of 50 steps on months.csv.
inline ForecasterOptions monthly_options() {
  return {.target = "sales",
          .time = "month",
          .series = "shop",
          .horizon = 4,
          .known = {"price", "offer"},
          .hidden = {4},
          .ensemble = 1,
          .epochs = 1,
          .batch_size = 500,
          .learning_rate = 0.02,
          .seed = 5};
}

}  // namespace mixden::frozen::release_2

// The program's side of the saved runs and modules: what a user's code would still hold when it opens them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "mixden/mixden.hpp"

namespace mixden::frozen {

/// Multiples of 1/64 from −1 to 1, which every machine computes alike.
inline std::vector<double> numbers(int count, int stride) {
  std::vector<double> values(count);
  for (int k = 0; k < count; ++k) values[k] = ((k + 1) * stride % 127 - 63) / 64.0;
  return values;
}

inline std::vector<double> weights_of(const Module& module) {
  std::vector<double> all;
  for (const NamedParameter& each : module.parameters()) {
    for (const double value : each.parameter.values()) all.push_back(value);
  }
  return all;
}

inline Model trainee() {
  return Sequential{Input(2, float64), Dense(3, tanh, {.name = "hidden", .kernel_penalty = {.l1 = 0.001, .l2 = 0.01}}),
                    DistributionLayer(heads::mixture(2, heads::normal()), {.name = "head"})};
}

inline std::map<std::string, Optimizer> optimizers() {
  return {{"sgd", SGD({.learning_rate = schedules::exponential(0.05, 10, 0.5), .momentum = 0.8})},
          {"nesterov", SGD({.learning_rate = 0.05, .momentum = 0.8, .nesterov = true, .clip = {.value = 0.3}})},
          {"rmsprop", RMSprop({.learning_rate = 0.01, .momentum = 0.5})},
          {"adam", Adam({.learning_rate = schedules::warm_up(4, schedules::cosine(0.05, 40)), .clip = {.norm = 0.5}})},
          {"multi", MultiOptimizer({{"trunk", SGD(0.05), {"hidden"}}, {"head", AdamW(0.05, 0.1), {"head"}}})}};
}

/// Eight epochs of five steps. The run "adam" has every callback and an average of the weights.
inline History train(Model& model, const std::string& name, const std::filesystem::path& folder,
                     std::vector<AnyCallback> first) {
  const std::vector<double> x = numbers(100, 37);
  const std::vector<double> y = numbers(50, 91);
  FitOptions options{.epochs = 8,
                     .batch_size = 8,
                     .validation_split = 0.2,
                     .optimizer = optimizers().at(name),
                     .callbacks = std::move(first),
                     .seed = 5,
                     .resume = true,
                     .progress = false};
  if (name == "adam") {
    options.weight_averaging = 0.9;
    options.callbacks.emplace_back(EarlyStopping({.patience = 5, .min_delta = 0.02}));
    options.callbacks.emplace_back(ReduceOnPlateau({.factor = 0.5, .patience = 2, .min_delta = 0.05, .cooldown = 1}));
    options.callbacks.emplace_back(CsvLogger(folder / "log.csv"));
    options.callbacks.emplace_back(TensorBoard(folder / "board", 2));
    options.callbacks.emplace_back(Checkpoint(folder / "kept.h5", {.keep_last = 2}));
  }
  return fit(model, Rows(x, 2), y, options);
}

/// Counts steps, and saves the run after one of them, if it has a path.
struct Witness final : Callback {
  void on_step_end(Training& training) override {
    if (++steps == 17 && !path.empty()) save(path, training.model());
  }
  void track(Tracker& tracker) override { tracker("steps", steps); }

  std::filesystem::path path;
  int steps = 0;
};

/// A user's module, with every kind of member.
struct Machine final : Module {
  enum class Mode { idle, busy };

  Tensor encode(const Tensor& x) const { return layers.at("in/out")(x) * gain; }
  void track(Tracker& tracker) override {
    tracker("layers", layers);
    tracker("again", layers.at("in/out"));
    tracker("gain", gain);
    tracker("generator", generator);
    tracker("mode", mode);
    tracker("label", label);
    tracker("levels", levels);
    tracker("rate", rate);
    tracker.setting("limit", limit);
    expose(tracker, "encode", {Input(2, float64)}, [this](const Tensor& x) { return encode(x); });
  }

  std::map<std::string, Dense> layers{{"in/out", Dense(2, elu)}};
  Parameter gain = Parameter::buffer(1.0, float64);
  Generator generator;
  Mode mode = Mode::idle;
  std::string label;
  std::vector<double> levels;
  double rate = 0;
  int limit = 0;
};

/// A column of each kind, with gaps, and a target of numbers and one of classes.
inline std::string table_text() {
  std::string text = "size,colour,day,price,grade\n";
  const std::vector<double> sizes = numbers(120, 37);
  const std::vector<double> noise = numbers(120, 91);
  for (int row = 0; row < 120; ++row) {
    text += row % 11 == 3 ? "" : std::to_string(sizes[row]);
    text += std::vector{",red,", ",green,", ",blue,"}[row % 3];
    text +=
        std::to_string(2020 + row / 40) + "-0" + std::to_string(1 + row % 9) + "-1" + std::to_string(row % 10) + ",";
    text += std::to_string(10 + 3 * sizes[row] + row % 3 + noise[row]) + (noise[row] > 0 ? ",good\n" : ",poor\n");
  }
  return text;
}

inline EstimatorOptions estimator_options() {
  return {.targets = {"price"}, .components = 2, .hidden = {4}, .batch_size = 16, .epochs = 6};
}

}  // namespace mixden::frozen

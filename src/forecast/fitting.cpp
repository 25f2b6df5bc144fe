#include "forecast/fitting.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/memory.hpp"
#include "estimator/recipe.hpp"
#include "forecast/calibration.hpp"
#include "forecast/network.hpp"
#include "forecast/simulated_series.hpp"
#include "forecast/study.hpp"
#include "mixden/checkpoint.hpp"
#include "training/drawn_rows.hpp"

namespace mixden::detail {
namespace {

/// The design's options with the defaults filled in. Throws ArgumentError if the networks cannot fit in memory.
ForecasterOptions sized(const ForecastDesign& design) {
  ForecasterOptions options = design.options;
  if (options.hidden.empty()) options.hidden.assign(3, 64);
  if (options.ensemble == 0) options.ensemble = 6;
  if (options.epochs == 0) options.epochs = 20;
  if (options.batch_size == 0) options.batch_size = 256;
  if (options.learning_rate == 0) options.learning_rate = 0.005 * 64 / std::max(64, std::ranges::max(options.hidden));

  double weights = 0;
  for (double inputs = Window::width(design); const double width : options.hidden)
    weights += std::exchange(inputs, width) * width;
  // A weight comes with its gradients, Adam's two averages and their copies in the file.
  require_memory_to_train(40 * weights * options.ensemble);
  return options;
}

void train(Model& model, const WindowDraws& draws, const ForecasterOptions& options, FitOptions plan) {
  const auto batches = static_cast<std::int64_t>((draws.rows_per_epoch() - 1) / options.batch_size + 1);
  const std::int64_t steps = batches * options.epochs;
  plan.epochs = options.epochs;
  plan.batch_size = options.batch_size;
  plan.loss = losses::with_censored_targets();
  // Series share their shocks, so a table holds far fewer independent examples than values, and needs strong decay.
  plan.optimizer = annealed_adamw({.peak_rate = options.learning_rate,
                                   .steps = steps,
                                   .decay = 16,
                                   .fewest_steps = 4000,
                                   .clip = {.norm = 2 * std::sqrt(options.ensemble)}});
  plan.seed = options.seed;
  fit_drawn(model, {draws.rows_per_epoch(), std::bind_front(&WindowDraws::rows, &draws)}, plan);
}

/// Loads a saved run, and copies the calibration of its trial fit to `design`. Throws FileError for another fit's run.
Model resumed_model(ForecastDesign& design, const std::filesystem::path& path) {
  Model model = load(path);
  const std::optional<ForecastDesign> saved = ForecastDesign::of(model);
  const auto expect = [&](bool same, std::string_view what) {
    if (!same) fail<FileError>("cannot resume from {}: it was saved with {}", path.string(), what);
  };
  expect(saved && optimizer_of(model), "no forecaster's run in it");
  expect(saved->digest == design.digest, "other data");
  design.widening = saved->widening;
  design.dependence = saved->dependence;
  expect(saved->to_json() == design.to_json(), "other options or columns");
  return model;
}

}  // namespace

Model fit_forecaster(const ForecasterOptions& given, const Table& table, const EstimatorRun& run) {
  if (run.cluster) fail<ArgumentError>("a forecaster trains on one machine");
  if (run.validation) fail<ArgumentError>("a forecaster takes no table to validate on: it holds out the latest values");
  const Notices notices(run.notify, run.progress);
  auto [design, all] = study_series(given, table, notices);
  const ForecasterOptions options = sized(design);
  const std::vector<Series> simulated = simulated_series(design, mix(options.seed, "simulated"));
  FitOptions plan{.progress = run.progress, .execution = {.threads = run.threads}, .notify = run.notify};

  std::optional<Model> model;
  if (run.resume_from.empty()) {
    notices.begin("Checking the spread on the latest values");
    ForecasterOptions single = options;
    single.ensemble = 1;
    Model trial = forecast_network(design, options.hidden, 1, mix(options.seed, "trial"));
    const std::vector<Stretch> earlier = without_ends(all, options.horizon);
    train(trial, WindowDraws(design, earlier, simulated, options.seed), single, plan);
    calibrate(design, trial, earlier, simulated);
    model = forecast_network(design, options.hidden, options.ensemble, options.seed);
    design.attach_to(*model);
  } else {
    model = resumed_model(design, run.resume_from);
    plan.resume = true;
  }
  notices.begin(fmt::format("Training on all of {} series", all.size()));
  plan.callbacks = run.callbacks;
  train(*model, WindowDraws(design, whole(all), simulated, options.seed), options, plan);
  return *model;
}

}  // namespace mixden::detail

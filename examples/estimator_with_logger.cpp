// A fitted estimator is saved, copied and loaded while its TensorBoard logger has a file open. A saved file holds
// no paths, so the loaded estimator is given the log's folder again. Its log then carries on in the same run.
// Usage: estimator_with_logger FOLDER
#include <cmath>
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

/// A callback of your own. What it tracks is saved with the estimator.
struct EpochCounter final : md::Callback {
  void on_epoch_end(md::Training&) override { ++epochs; }
  void track(md::Tracker& tracker) override { tracker("epochs", epochs); }

  int epochs = 0;
};

md::Table measurements() {
  md::Generator generator{1};
  std::vector<double> hour(200);
  std::vector<double> load(200);
  for (std::size_t row = 0; row < hour.size(); ++row) {
    hour[row] = 24 * generator.uniform();
    load[row] = 500 + 100 * std::sin(hour[row] / 4) + 10 * generator.normal();
  }
  return md::Table({{"hour", hour}, {"load", load}});
}

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const md::Table table = measurements();

  // Callbacks given here belong to the estimator. Those given to `fit` serve that call alone.
  md::Estimator estimator({.targets = {"load"}, .components = 2, .epochs = 5},
                          {md::TensorBoard(folder / "logs"), EpochCounter()});
  estimator.fit(table, {.callbacks = {md::CsvLogger(folder / "history.csv")}});
  estimator.save(folder / "estimator.h5");
  const md::Table noon({{"hour", {12.0}}});
  std::cout << std::setprecision(17) << "mean_at_noon " << estimator.predict(noon).mean().item() << "\n";

  // The copy trains on past the saved state. The loaded estimator then takes the same steps, and replaces their log.
  md::Estimator copy = estimator;
  copy.partial_fit(table, 4);
  md::Estimator loaded = md::Estimator::load(folder / "estimator.h5");
  const md::History history = loaded.partial_fit(table, 2, {.callbacks = {md::TensorBoard(folder / "logs")}});
  std::cout << "epochs " << history.epochs() << "\n";
}

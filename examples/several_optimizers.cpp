// A slow optimizer for the trunk and a fast one for the head, saved from a callback with all their state.
// Usage: several_optimizers FOLDER
#include <iomanip>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

struct SaveEachEpoch final : md::Callback {
  explicit SaveEachEpoch(std::filesystem::path file) : path(std::move(file)) {}
  void on_epoch_end(md::Training& training) override { md::save(path, training.model()); }

  std::filesystem::path path;
};

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  std::vector<float> x;
  std::vector<float> y;
  for (int i = 0; i < 100; ++i) {
    x.push_back(static_cast<float>(i) / 64);
    y.push_back(static_cast<float>(i % 7) / 8);
  }

  const md::Dense trunk(16, md::tanh, {.name = "trunk"});
  md::Sequential model{md::Input(1), trunk, md::Dropout(0.1),
                       md::DistributionLayer(md::heads::mixture(2, md::heads::normal()), {.name = "head"})};

  // Each part names the layers that it trains, by their objects or by their paths.
  const md::MultiOptimizer optimizer(
      {{"slow", md::SGD({.learning_rate = 1e-3, .momentum = 0.9}), {trunk}},
       {"fast", md::AdamW({.learning_rate = md::schedules::cosine(0.01, 40)}), {"head"}}});
  md::fit(model, x, y, {.epochs = 3, .optimizer = optimizer, .callbacks = {SaveEachEpoch(folder / "optimizers.h5")}});

  // Without an optimizer, `fit` carries on with the model's own, as it would after loading the file.
  std::cout << std::setprecision(17) << "loss_after_5_epochs " << md::fit(model, x, y, {.epochs = 2})["loss"].back()
            << "\n";
}

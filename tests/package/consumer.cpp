// The main job, through the public API alone: fit, save, load and ask. Usage: consumer MODEL_FILE
#include <Eigen/Core>
#include <cmath>
#include <iostream>
#include <mixden/mixden.hpp>
#include <mixden/testing/checks.hpp>

namespace md = mixden;

namespace {

struct CountEpochs final : md::Callback {
  void on_epoch_end(md::Training&) override { ++epochs; }

  int epochs = 0;
};

bool holds(bool condition, const char* what) {
  std::cout << (condition ? "ok: " : "FAILED: ") << what << "\n";
  return condition;
}

bool errors_keep_their_type() {
  try {
    md::import_keras("absent.keras");
  } catch (const md::FileError&) {
    return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  // y = ±2 + x, with noise of 0.1.
  md::Generator random{1};
  Eigen::VectorXd x(2000);
  Eigen::VectorXd y(x.size());
  for (int row = 0; row < x.size(); ++row) {
    x[row] = 2 * random.uniform() - 1;
    y[row] = (row % 2 == 0 ? 2 : -2) + x[row] + 0.1 * random.normal();
  }
  md::Sequential model{md::Input(1), md::Dense(16, md::elu),
                       md::DistributionLayer(md::heads::mixture(2, md::heads::normal()))};
  CountEpochs counter;
  md::fit(model, x, y, {.epochs = 100, .callbacks = {counter}});
  md::save(argv[1], model);

  const md::Distribution prediction = md::load(argv[1]).predict(std::vector{0.5});
  bool passed = holds(counter.epochs == 100, "a callback of our own ran");
  passed &= holds(std::abs(prediction.quantile(0.25).item() + 1.5) < 0.1, "the lower branch");
  passed &= holds(std::abs(prediction.quantile(0.75).item() - 2.5) < 0.1, "the upper branch");
  const auto density = [](const std::vector<md::Tensor>& scale) { return md::Normal(0.0, scale[0]).log_prob(1.0); };
  passed &= holds(md::testing::check_gradient(density, {2.0}).passed(), "the test kit");
  passed &= holds(errors_keep_their_type(), "errors keep their type");
  return passed ? 0 : 1;
}

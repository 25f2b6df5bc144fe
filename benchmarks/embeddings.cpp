// The time of a training step, in microseconds, against the number of categories of an embedding.
#include <fmt/core.h>

#include <mixden/mixden.hpp>
#include <utility>

#include "timing.hpp"

namespace md = mixden;

namespace {

/// The mean seconds of a step in each run of 100. Their median leaves out the work at the end of an epoch.
struct StepTimer final : md::Callback {
  void on_step_end(md::Training& training) override {
    if (training.step() % 100 != 0) return;
    const double now = md::bench::seconds_now();
    times.push_back((now - std::exchange(last, now)) / 100);
  }

  double last = md::bench::seconds_now();
  std::vector<double> times;
};

double step_time(int categories, double averaging) {
  constexpr std::size_t rows = 1'000'000;
  md::Generator generator;
  std::vector<float> x(rows);
  std::vector<float> y(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    x[row] = static_cast<float>(generator.below(categories));
    y[row] = static_cast<float>(generator.normal());
  }
  md::Sequential model{md::Input(1),
                       md::Embedding(categories, 8),
                       md::Reshape({-1}),
                       md::Dense(64, md::silu),
                       md::Dense(64, md::silu),
                       md::Dense(64, md::silu),
                       md::DistributionLayer(md::heads::mixture(5, md::heads::normal()))};
  StepTimer timer;
  md::fit(model, x, y,
          {.epochs = 2,
           .batch_size = 256,
           .weight_averaging = averaging,
           .callbacks = {timer},
           .progress = false,
           .execution = {.threads = 1}});
  return 1e6 * md::bench::median(timer.times);
}

}  // namespace

int main() {
  fmt::print("categories  step  with an average of the weights\n");
  for (const int categories : {100, 1000, 10'000, 100'000, 1'000'000})
    fmt::print("{:>10}  {:.0f}  {:.0f}\n", categories, step_time(categories, 0), step_time(categories, 0.99));
}

// Times a step of fit on one rank and on all, each with one thread, and the sum of a gradient alone.
// Usage: mpirun -n 2 bench-ranks
#include <fmt/core.h>

#include <mixden/mixden.hpp>
#include <mixden/mpi.hpp>

#include "timing.hpp"

namespace md = mixden;

namespace {

constexpr int features = 16;

/// Records the seconds between steps, and stops the fit after 60 ms and at least three of them.
struct Stopwatch final : md::Callback {
  void on_step_end(md::Training& training) override {
    const double now = md::bench::seconds_now();
    if (last > 0) times.push_back(now - last);
    if (first == 0) first = now;
    last = now;
    if (now - first > 0.06 && times.size() >= 3) training.stop();
  }

  double first = 0;
  double last = 0;
  std::vector<double> times;
};

md::Model network(int width) {
  return md::Sequential{md::Input(features), md::Dense(width, md::elu), md::Dense(width, md::elu),
                        md::DistributionLayer(md::heads::mixture(5, md::heads::normal()))};
}

double step_seconds(int width, int batch, const md::Rows& x, const md::Rows& y, md::Cluster* cluster) {
  md::Model model = network(width);
  Stopwatch stopwatch;
  md::fit(model, x, y,
          {.epochs = 1'000'000,
           .batch_size = batch,
           .callbacks = {stopwatch},
           .progress = false,
           .execution = {.threads = 1},
           .cluster = cluster});
  return md::bench::median(stopwatch.times);
}

}  // namespace

int main() {
  md::MpiCluster cluster;
  md::Generator generator{1};
  std::vector<float> targets(1U << 16U);
  std::vector<float> inputs(targets.size() * features);
  for (auto* values : {&inputs, &targets}) {
    for (float& value : *values) value = static_cast<float>(generator.normal());
  }
  const md::Rows x(inputs, features);
  if (cluster.rank() == 0)
    fmt::print("parameters  batch  1 rank (us)  {} ranks (us)  sum (us)  speed-up\n", cluster.size());
  for (const int width : {64, 256, 1024}) {
    std::size_t parameters = 0;
    for (const auto& [path, parameter] : network(width).parameters()) parameters += parameter.size();
    std::vector<float> gradient(parameters);
    const double sum = md::bench::median_seconds([&] { cluster.sum(gradient); }, 51);
    for (const int batch : {32, 128, 512, 2048}) {
      // On a shared host, the best of a few turns is steadier than one long one.
      double alone = INFINITY;
      double together = INFINITY;
      for (int turn = 0; turn < 4; ++turn) {
        alone = std::min(alone, step_seconds(width, batch, x, targets, nullptr));
        together = std::min(together, step_seconds(width, batch, cluster.share(x), cluster.share(targets), &cluster));
      }
      if (cluster.rank() != 0) continue;
      fmt::print("{:10} {:6} {:12.0f} {:13.0f} {:9.0f} {:9.2f}\n", parameters, batch, 1e6 * alone, 1e6 * together,
                 1e6 * sum, alone / together);
    }
  }
}

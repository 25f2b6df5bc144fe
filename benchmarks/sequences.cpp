// bench-sequences UNITS LAYERS BATCH STEPS THREADS: prints the median seconds for one training batch of an LSTM with a
// mixture head, and for one step with a draw. sequences.py drives it.
#include <iostream>
#include <mixden/mixden.hpp>

#include "epoch_timer.hpp"
#include "timing.hpp"

namespace md = mixden;

int main(int argc, char** argv) {
  if (argc != 6) {
    std::cerr << "usage: bench-sequences UNITS LAYERS BATCH STEPS THREADS\n";
    return 2;
  }
  constexpr int width = 4;
  constexpr int batches = 3;
  const int batch = std::stoi(argv[3]);
  const int steps = std::stoi(argv[4]);
  std::vector<md::Sequential::Step> layers{md::SequenceInput(width)};
  for (int k = 0; k < std::stoi(argv[2]); ++k) layers.emplace_back(md::LSTM(std::stoi(argv[1])));
  layers.emplace_back(md::DistributionLayer(md::heads::mixture(5, md::heads::independent(width, md::heads::normal()))));
  md::Sequential model(layers);

  md::Generator generator;
  std::vector<float> values(std::size_t{2} * batches * batch * steps * width);
  for (float& value : values) value = static_cast<float>(generator.normal());
  const md::Rows table(values, steps * width);
  const md::Rows x = table.subrows(0, table.rows() / 2);
  const md::Rows y = table.subrows(x.rows(), x.rows());
  md::bench::EpochTimer timer;
  md::fit(model, x, y,
          {.epochs = 6,
           .batch_size = batch,
           .callbacks = {timer},
           .progress = false,
           .execution = {.threads = std::stoi(argv[5])}});
  const double training = md::bench::median(timer.times) / batches;

  constexpr int calls = 500;
  md::Stepper stepper(model);
  std::vector<double> state(stepper.state_size());
  std::vector<double> draw(width);
  const double stepping = md::bench::median_seconds([&] {
    for (int call = 0; call < calls; ++call) {
      stepper.step(draw, state);
      std::ranges::copy(stepper.sample(generator), draw.begin());
    }
  });
  std::cout << training << " " << stepping / calls << "\n";
}

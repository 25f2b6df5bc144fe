// Inference for a simulator that has no likelihood to hand: a network learns the posterior of its parameters from
// simulations alone. Each experiment repeats its measurement up to eight times, and the network pools the repeats.
// Usage: simulator_inference FOLDER
#include <cmath>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

constexpr int most_repeats = 8;

struct Simulations {
  std::vector<double> parameters;
  std::vector<double> readings;
  /// 1 where `readings` holds a measurement, and 0 where it is padding.
  std::vector<double> present;
};

// A ball is thrown at a speed from 1 to 2 and an angle from 0 to 1.5, and we measure how far it flies.
Simulations simulate(int count, md::Generator& generator) {
  Simulations result;
  for (int i = 0; i < count; ++i) {
    const double speed = 1 + generator.uniform();
    const double angle = 1.5 * generator.uniform();
    result.parameters.insert(result.parameters.end(), {speed, angle});
    const auto repeats = 1 + static_cast<int>(generator.below(most_repeats));
    for (int k = 0; k < most_repeats; ++k) {
      result.readings.push_back(k < repeats ? speed * speed * std::sin(2 * angle) + 0.3 * generator.normal() : 0);
      result.present.push_back(k < repeats ? 1 : 0);
    }
  }
  return result;
}

md::Feeds inputs_of(const Simulations& simulations) {
  return {md::Rows(simulations.readings, most_repeats), md::Rows(simulations.present, most_repeats)};
}

md::Model posterior_network() {
  const md::Tensor readings = md::Input({most_repeats, 1});
  const md::Tensor present = md::Input(most_repeats);
  // The mean over the repeats ignores their order. It also hides their number, so that is given beside it.
  const md::Tensor pooled = md::GlobalPool(md::Pooling::mean)(md::Dense(16, md::silu)(readings), present);
  const md::Tensor summary = md::Dense(32, md::silu)(md::concatenate({pooled, expand_dims(log(sum(present)), 0)}));
  const md::Head each = md::heads::mixture(4, md::heads::normal());
  return {{readings, present}, md::Autoregressive({each, each}, {.bounds = {{1, 2}, {0, 1.5}}})(summary)};
}

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  md::Generator generator;
  const Simulations training = simulate(6400, generator);
  md::Model model = posterior_network();
  md::fit(
      model, inputs_of(training), md::Rows(training.parameters, 2),
      {.epochs = 30, .batch_size = 64, .optimizer = md::Adam({.learning_rate = md::schedules::cosine(0.01, 3000)})});
  md::save(folder / "posterior.h5", model);

  // On fresh simulations, the 90% regions should hold the true parameters nine times in ten.
  const Simulations test = simulate(500, generator);
  const md::Evaluation scores =
      md::evaluate(model.predict(inputs_of(test)), md::Rows(test.parameters, 2), {.levels = {0.9}});
  std::cout << "coverage " << scores.joint->regions[0].coverage << "\n";

  // A flat throw and a steep one fly equally far, so the angle has two modes.
  const Simulations observed{{}, {0.6, 0.9, 0.8, 0.7, 1.0, 0, 0, 0}, {1, 1, 1, 1, 1, 0, 0, 0}};
  const md::Distribution angle = model.predict(inputs_of(observed)).marginal(1);
  std::cout << "flat " << angle.cdf(0.5).item() << "\nsteep " << angle.survival(1.07).item() << "\n";
}

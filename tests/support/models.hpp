#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mixden/mixden.hpp"

namespace mixden::test {

/// y = ±x plus noise, for x in (−1, 1).
struct Forked {
  explicit Forked(std::size_t rows, std::uint64_t seed = 1);

  std::vector<double> x;
  std::vector<double> y;
};

/// One input, a hidden layer, dropout, and a mixture of two normals.
Model small_model(int hidden = 8);

/// The values of all parameters, in the order of their paths.
std::vector<double> weights_of(const Module& module);
std::vector<std::string> paths_of(const Module& module);

/// Interrupts training after a step.
struct StopAt final : Callback {
  explicit StopAt(std::int64_t last_step) : step(last_step) {}
  void on_step_end(Training& training) override {
    if (training.step() == step) training.stop();
  }

  std::int64_t step;
};

/// The Python that scripts/python-tools installs, if it is there.
std::optional<std::string> python();

}  // namespace mixden::test

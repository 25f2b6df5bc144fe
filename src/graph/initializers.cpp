#include <algorithm>
#include <cmath>

#include "mixden/parameter.hpp"

namespace mixden::initializers {
namespace {

double cut_normal(Generator& generator) {
  // The standard deviation of a standard normal cut off at ±2.
  constexpr double remaining = 0.8796256610342398;
  for (;;) {
    const double z = generator.normal();
    if (std::abs(z) <= 2) return z / remaining;
  }
}

double unit_uniform(Generator& generator) { return std::sqrt(3.0) * (2 * generator.uniform() - 1); }

/// Draws with the variance gain / fan, where `output_share` blends the fan-out into the fan-in.
Initializer scaled(double (*unit_draw)(Generator&), double gain, double output_share) {
  return [=](std::span<double> values, const Shape& shape, Generator& generator) {
    const double outputs = shape.empty() ? 1 : shape.back();
    const double inputs = shape.size() < 2 ? outputs : static_cast<double>(values.size()) / outputs;
    const double stddev = std::sqrt(gain / std::lerp(inputs, outputs, output_share));
    for (double& value : values) value = stddev * unit_draw(generator);
  };
}

}  // namespace

Initializer constant(double value) {
  return [=](std::span<double> values, const Shape&, Generator&) { std::ranges::fill(values, value); };
}

Initializer zeros() { return constant(0); }
Initializer ones() { return constant(1); }

Initializer normal(double stddev) {
  return [=](std::span<double> values, const Shape&, Generator& generator) {
    for (double& value : values) value = stddev * generator.normal();
  };
}

Initializer uniform(double limit) {
  return [=](std::span<double> values, const Shape&, Generator& generator) {
    for (double& value : values) value = limit * (2 * generator.uniform() - 1);
  };
}

Initializer glorot_uniform() { return scaled(unit_uniform, 1, 0.5); }
Initializer glorot_normal() { return scaled(cut_normal, 1, 0.5); }
Initializer he_uniform() { return scaled(unit_uniform, 2, 0); }
Initializer he_normal() { return scaled(cut_normal, 2, 0); }
Initializer lecun_normal() { return scaled(cut_normal, 1, 0); }

}  // namespace mixden::initializers

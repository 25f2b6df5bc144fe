#include "forecast/simulated_series.hpp"

#include <algorithm>
#include <numbers>

namespace mixden::detail {
namespace {

/// A random number, uniform on a logarithmic scale.
double between(Generator& random, double least, double most) {
  return least * std::pow(most / least, random.uniform());
}

bool happens(Generator& random, double probability) { return random.uniform() < probability; }

/// A few harmonics, each weaker than the last, with a standard deviation of about `size`.
std::vector<double> season_shape(Generator& random, int period, int length, double size) {
  std::vector<double> shape(std::min(period, length));
  const double fading = between(random, 0.4, 2.5);
  for (int harmonic = 1; harmonic <= std::min(period / 2, 12); ++harmonic) {
    const double height = size * random.normal() * std::pow(harmonic, -fading);
    const double shift = random.uniform();
    for (int k = 0; k < std::ssize(shape); ++k)
      shape[k] += height * std::cos(2 * std::numbers::pi * (shift + static_cast<double>(harmonic) * k / period));
  }
  return shape;
}

/// A wandering level, a trend, seasons, noise and shocks, in units of the noise's deviation.
std::vector<double> structure(const ForecastDesign& design, Generator& random, int length) {
  const double wander = happens(random, 0.85) ? between(random, 0.02, 4) / std::pow(design.season, 0.25) : 0;
  const double stay = happens(random, 0.6) ? 1 : 1 - between(random, 0.005, 0.2);
  const double unit = (1 + wander) / std::max(1.0, design.season / 12.0);
  const double drift = happens(random, 0.5) ? random.normal() * between(random, 0.01, 0.7) * unit : 0;
  const double bend = happens(random, 0.3) ? between(random, 0.003, 0.1) * unit : 0;
  const double memory = happens(random, 0.5) ? 0.9 * random.uniform() : 0;
  const double shocks = happens(random, 0.3) ? between(random, 0.002, 0.03) : 0;
  const double change = happens(random, 0.5) ? between(random, 0.02, 0.6) : 0;
  const auto size = [&](double often) { return happens(random, often) ? between(random, 0.3, 15) * (1 + wander) : 0; };
  const double swing = size(0.8);
  std::vector<double> season = season_shape(random, design.season, length, swing);
  const std::vector<double> long_season = season_shape(random, std::max(design.long_season, 1), length, size(0.5));
  std::vector<double> values(length);
  double level = 0, slope = 0, noise = 0;
  for (int step = 0; step < length; ++step) {
    slope = 0.95 * slope + bend * random.normal();
    level = stay * level + slope + wander * random.normal();
    if (happens(random, shocks / 3)) level += 5 * (1 + wander) * random.normal();
    noise = memory * noise + random.normal();
    double& phase = season[step % design.season];
    if (swing > 0 && design.season > 1) phase += change * random.normal();
    values[step] = level + drift * step + phase + long_season[step % long_season.size()] + noise +
                   (happens(random, shocks) ? 6 * random.normal() : 0);
  }
  return values;
}

/// Counts the arrivals of a Poisson process, or for a high mean rounds a normal.
double count_about(Generator& random, double mean) {
  if (mean > 30) return std::max(0.0, std::round(mean + std::sqrt(mean) * random.normal()));
  int count = 0;
  for (double rest = mean; (rest += std::log(random.uniform())) > 0;) ++count;
  return count;
}

}  // namespace

std::vector<Series> simulated_series(const ForecastDesign& design, std::uint64_t seed) {
  constexpr int total = 400'000;
  const int reach = std::max({6 * design.season, 3 * design.long_season, 40}) + 2 * design.options.horizon;
  Generator random{seed};
  std::vector<Series> all;
  for (int steps = 0; steps < total;) {
    const int length = static_cast<int>(std::min(reach * between(random, 0.7, 2), total / 20.0));
    std::vector<double> values = structure(design, random, length);
    const auto [least, most] = std::ranges::minmax(values);
    const double size = design.typical_size * std::exp(random.normal());
    // The ratio of the highest value to the lowest, as a logarithm.
    const double growth = between(random, 0.1, 4);
    const bool multiplies = design.is_non_negative && happens(random, 0.7);
    const double base = design.is_non_negative ? 1 / growth : 2 * random.normal();
    for (double& value : values) {
      const double place = (value - least) / (most - least);
      value = size * (multiplies ? std::exp(growth * (place - 0.5)) : (base + place) / (std::abs(base) + 0.5));
      if (design.is_whole) value = design.is_non_negative ? count_about(random, value) : std::round(value);
    }
    all.push_back({.values = std::move(values), .values_end = length, .rows_end = length});
    steps += length;
  }
  return all;
}

}  // namespace mixden::detail

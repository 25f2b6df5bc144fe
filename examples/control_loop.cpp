// Steers the hand of a two-link arm round a circle, at 10 kHz. The elbow can bend either way, so the mean of the
// predicted angles is a pose that misses. The likeliest mode is one that reaches.
//
// Usage: control_loop FOLDER examples/data/robot_arm.csv
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iostream>
#include <mixden/mixden.hpp>
#include <numbers>
#include <thread>

namespace md = mixden;
using Clock = std::chrono::steady_clock;
using Point = std::array<double, 2>;

constexpr int ticks = 10'000;

Point goal_at(int tick) {
  const double phase = 2 * std::numbers::pi * tick / ticks;
  return {0.6 + 0.2 * std::cos(phase), 0.7 + 0.2 * std::sin(phase)};
}

/// How far these angles leave the hand from the goal.
double miss(const md::Predictor::Answer& angles, const Point& goal) {
  const double shoulder = angles[0];
  const double forearm = shoulder + angles[1];
  return std::hypot(0.8 * std::cos(shoulder) + 0.5 * std::cos(forearm) - goal[0],
                    0.8 * std::sin(shoulder) + 0.5 * std::sin(forearm) - goal[1]);
}

double percentile(std::vector<double> values, int percent) {
  std::ranges::sort(values);
  return values[(values.size() - 1) * percent / 100];
}

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: control_loop FOLDER POSES\n";
    return 2;
  }
  md::Estimator estimator({.targets = {"shoulder", "elbow"}, .features = {"x", "y"}, .epochs = 150, .ensemble = 1});
  estimator.fit(md::read_table(argv[2]));
  estimator.save(std::filesystem::path(argv[1]) / "arm.h5");

  const md::Predictor predictor(estimator.model());
  md::Predictor::Workspace workspace(predictor);

  std::vector<double> microseconds(ticks), mode_misses(ticks), mean_misses(ticks);
  Clock::time_point next = Clock::now();
  for (int tick = 0; tick < ticks; ++tick) {
    const Point goal = goal_at(tick);
    const Clock::time_point start = Clock::now();
    const md::Predictor::Answer angles = workspace.mode(goal);
    microseconds[tick] = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    mode_misses[tick] = miss(angles, goal);
    mean_misses[tick] = miss(workspace.mean(goal), goal);
    std::this_thread::sleep_until(next += std::chrono::microseconds(100));
  }
  std::cout << "median_miss_of_mode " << percentile(mode_misses, 50) << "\nworst_miss_of_mode "
            << percentile(mode_misses, 100) << "\nmedian_miss_of_mean " << percentile(mean_misses, 50)
            << "\nmedian_microseconds " << percentile(microseconds, 50) << "\np99_microseconds "
            << percentile(microseconds, 99) << "\n";
} catch (const md::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

#include "mixden/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.hpp"

namespace mixden {

double Schedule::operator()(std::int64_t steps) const {
  if (steps < warm_up_steps) return peak * static_cast<double>(steps + 1) / static_cast<double>(warm_up_steps);
  const double progress = static_cast<double>(steps - warm_up_steps) / static_cast<double>(decay_steps);
  switch (decay) {
    case Decay::cosine:
      return peak * (factor + (1 - factor) * (1 + std::cos(std::numbers::pi * std::min(progress, 1.0))) / 2);
    case Decay::exponential:
      return peak * std::pow(factor, progress);
    default:
      return peak;
  }
}

namespace schedules {
namespace {

Schedule decaying(Schedule::Decay decay, double rate, std::int64_t steps, double factor) {
  detail::require(steps > 0, "a schedule's steps", steps, "positive");
  detail::require(factor >= 0 && std::isfinite(factor), "a schedule's factor", factor, "finite and at least 0");
  Schedule schedule(rate);
  schedule.decay = decay;
  schedule.decay_steps = steps;
  schedule.factor = factor;
  return schedule;
}

}  // namespace

Schedule cosine(double rate, std::int64_t steps, double final_factor) {
  return decaying(Schedule::Decay::cosine, rate, steps, final_factor);
}

Schedule exponential(double rate, std::int64_t steps, double factor) {
  return decaying(Schedule::Decay::exponential, rate, steps, factor);
}

Schedule warm_up(std::int64_t steps, Schedule then) {
  detail::require(steps >= 0, "the warm-up's steps", steps, "at least 0");
  then.warm_up_steps = steps;
  return then;
}

}  // namespace schedules
}  // namespace mixden

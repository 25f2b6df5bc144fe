#pragma once

#include <cstdint>

namespace mixden {

/// A learning rate for each step. A number is a constant rate.
struct Schedule {
  enum class Decay { none, cosine, exponential };

  Schedule(double constant = 1e-3) : peak(constant) {}

  /// The rate of the next step, once `steps` steps have been taken.
  double operator()(std::int64_t steps) const;

  /// The rate at the end of the warm-up.
  double peak;
  std::int64_t warm_up_steps = 0;
  Decay decay = Decay::none;
  std::int64_t decay_steps = 1;
  /// Over `decay_steps` steps, the rate is multiplied by this.
  double factor = 1;
};

// Steps that are not positive are an ArgumentError.
namespace schedules {

/// Half a cosine from `rate` to `rate · final_factor` over `steps` steps, and constant from then on.
Schedule cosine(double rate, std::int64_t steps, double final_factor = 0);
/// rate · factor^(step / steps).
Schedule exponential(double rate, std::int64_t steps, double factor);
/// A rate that rises linearly, reaches the first rate of `then` at step number `steps`, and then follows `then`.
Schedule warm_up(std::int64_t steps, Schedule then);

}  // namespace schedules
}  // namespace mixden

#pragma once

#include <cstdint>

namespace mixden {

/// A learning rate for each step. A number is a constant rate.
struct Schedule {
  enum class Decay { none, cosine, exponential };

  Schedule(double constant = 1e-3) : peak(constant) {}

  /// The rate of the step that follows `steps` others.
  double operator()(std::int64_t steps) const;

  /// The rate at the end of the warm-up.
  double peak;
  std::int64_t warm_up_steps = 0;
  Decay decay = Decay::none;
  std::int64_t decay_steps = 1;
  /// What `decay_steps` multiply the rate by.
  double factor = 1;
};

// Steps that are not positive are an ArgumentError.
namespace schedules {

/// Half a cosine from `rate` to `rate · final_factor` over `steps` steps, and constant from then on.
Schedule cosine(double rate, std::int64_t steps, double final_factor = 0);
/// rate · factor^(step / steps).
Schedule exponential(double rate, std::int64_t steps, double factor);
/// Rises in equal steps, so that step number `steps` has the first rate of `then`, which follows.
Schedule warm_up(std::int64_t steps, Schedule then);

}  // namespace schedules
}  // namespace mixden

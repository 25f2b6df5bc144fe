#pragma once

#include <vector>

#include "mixden/heads.hpp"

namespace mixden::detail {

/// Where a target's positive values lie, as logarithms.
///
/// A standardised target suits the start of a head on the whole line. Other heads know nothing of their target's
/// spread. Where they start much wider than it, their components merge before they find their peaks, and then part
/// in one order for some x and in another for the rest.
class LogSpread {
 public:
  LogSpread() = default;
  explicit LogSpread(const std::vector<double>& values);

  // The heads with components that start at the target's quantiles, each as wide as the target. The first three
  // take the target in units of its root mean square.
  Head gamma() const;
  Head weibull() const;
  Head log_normal() const;
  Head beta() const;
  Head negative_binomial(double typical) const;

 private:
  Head starting(Head head, double unit, double second_output) const;

  double centre_ = 0;
  double deviation_ = 1;
  double root_mean_square_ = 1;
};

}  // namespace mixden::detail

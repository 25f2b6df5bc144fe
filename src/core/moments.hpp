#pragma once

#include <cmath>
#include <optional>

namespace mixden::detail {

/// The weighted mean and deviation of values that come one by one. Welford's update keeps the digits that a sum of
/// squares would cancel, and long double the squares that would overflow.
struct Moments {
  void add(double value, double times = 1) { add(Moments{times, value, 0}); }

  void add(const Moments& more) {
    if (more.weight == 0) return;
    const long double step = more.mean - mean;
    const long double share = more.weight / (weight + more.weight);
    squares += more.squares + step * step * weight * share;
    mean += step * share;
    weight += more.weight;
  }

  /// The standard deviation, or nothing if it is within rounding error: at most `epsilon` times the mean.
  std::optional<double> stddev(double epsilon) const {
    const auto result = static_cast<double>(weight > 0 ? std::sqrt(squares / weight) : 0);
    return result > epsilon * std::abs(mean) && std::isnormal(result) ? std::optional(result) : std::nullopt;
  }

  long double weight = 0;
  long double mean = 0;
  long double squares = 0;
};

}  // namespace mixden::detail

#pragma once

#include <functional>
#include <vector>

namespace mixden::detail {

struct Integral {
  double value = 0;
  /// The integral of the absolute value.
  double magnitude = 0;
  /// A cautious estimate of the absolute error.
  double error = 0;

  Integral& operator+=(const Integral& other) {
    value += other.value;
    magnitude += other.magnitude;
    error += other.error;
    return *this;
  }
};

using Integrand = std::function<double(double)>;

/// Integrates from the first of the ascending, finite knots to the last. It splits the worst piece until the error
/// is below 1e-10 of the magnitude plus `other_magnitude`, or it has made 2000 splits.
Integral integrate(const Integrand& function, const std::vector<double>& knots, double other_magnitude = 0);

/// Integrates from `start` to ±∞, by the sign of `width`, which is the length of the first piece. A tail that decays as
/// a power is summed as a geometric series, and one that does not decay fast enough gives an infinite value.
Integral integrate_tail(const Integrand& function, double start, double width, double other_magnitude);

}  // namespace mixden::detail

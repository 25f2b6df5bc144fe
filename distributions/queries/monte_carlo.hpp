#pragma once

#include <array>

#include "distributions/queries/answer.hpp"

namespace mixden::detail {

/// Every row uses the same noise, so an estimate is repeatable and does not depend on the other rows.
inline constexpr std::size_t monte_carlo_draws = 16384;

/// Sums of powers about the first draw, which is near enough to the mean that little cancels.
class PowerSums {
 public:
  void add(double x);
  /// The mean, the variance, and the standard error of each.
  std::array<double, 4> estimates() const;

 private:
  std::size_t count_ = 0;
  double origin_ = 0;
  /// The sum of the draws that are not finite.
  double unbounded_ = 0;
  std::array<double, 4> sums_{};
};

struct SampleMoments {
  Estimate mean;
  Estimate variance;
};

/// The moments of a statistic, which makes its own traced draws. The distribution and arguments must be concrete.
SampleMoments sample_moments(const Distribution& distribution, const std::vector<Tensor>& arguments,
                             std::string_view what, const Query& statistic);

}  // namespace mixden::detail

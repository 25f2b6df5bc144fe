#pragma once

#include "forecast/window.hpp"

namespace mixden::detail {

/// The forecast to beat: each step repeats the last value of its phase, with normal errors as large as the past's
/// changes across a season.
class SeasonalNaive {
 public:
  /// The window has a value in its past, and must outlive this.
  SeasonalNaive(const Window& window, int season);

  /// Steps count from 0.
  std::vector<double> quantiles(int step, const std::vector<double>& levels) const;
  std::vector<double> total_quantiles(int steps, const std::vector<double>& levels) const;
  /// The mean absolute change across a season, which is the unit of MASE. NaN if the past shows none.
  double usual_change() const { return usual_change_; }

 private:
  double repeated(int step) const;
  std::vector<double> normal(double mean, double variance, const std::vector<double>& levels) const;

  const Window& window_;
  int season_;
  double usual_change_ = NAN;
  double variance_ = 0;
};

}  // namespace mixden::detail

#pragma once

#include <functional>

#include "forecast/window.hpp"

namespace mixden::detail {

struct MeanAndQuantiles {
  double mean;
  double stddev;
  std::vector<double> quantiles;
};

/// The forecast of one window. Each step's distribution is held as its quantiles at evenly spaced normal scores, which
/// makes a quantile or a draw one interpolation.
class Outlook {
 public:
  Outlook(const ForecastDesign& design, const Window& window, std::vector<double> curves);

  const Window& window() const { return window_; }
  int steps() const;
  /// Steps count from 0.
  MeanAndQuantiles at(int step, const std::vector<double>& levels) const;
  /// A path depends on the seed, the series' name and its own number alone.
  std::vector<double> path(std::uint64_t seed, int number) const;
  /// For the sum over the steps. The mean is the sum of their means; the deviation and the quantiles come from paths.
  MeanAndQuantiles total(std::uint64_t seed, const std::vector<double>& levels) const;

 private:
  double value(int step, double score) const;

  const ForecastDesign* design_;
  Window window_;
  std::vector<double> curves_;
};

/// Forecasts so many steps of each window, and hands over a few windows at a time.
void look_ahead(const ForecastDesign& design, const Model& model, const std::vector<Window>& windows, int steps,
                const std::function<void(const std::vector<Outlook>&)>& take);

}  // namespace mixden::detail

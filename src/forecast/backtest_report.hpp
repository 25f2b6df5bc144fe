#pragma once

#include <map>

#include "forecast/window.hpp"
#include "mixden/backtest.hpp"

namespace mixden::detail {

inline const std::vector<double> deciles{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};

/// Collects a backtest's forecasts, and draws them over the observed values.
class FanCharts {
 public:
  /// The series and the times must outlive it.
  FanCharts(const std::vector<Series>& all, const TimeColumn& times, int horizon)
      : all_(all), times_(times), horizon_(horizon) {}

  /// `fan` has the deciles of each step of the window.
  void add(const Window& window, std::vector<std::vector<double>> fan);
  /// How many series have a forecast.
  std::size_t series() const { return fans_.size(); }
  /// Figures for a few series: the largest, some across the sizes, and those that were forecast worst.
  std::string html(const ForecasterOptions& options) const;

 private:
  /// The fans of one series, by their window's origin.
  using Fans = std::map<int, std::vector<std::vector<double>>>;

  std::string chart(const ForecasterOptions& options, std::size_t index, std::string_view why) const;

  const std::vector<Series>& all_;
  const TimeColumn& times_;
  int horizon_;
  /// By the index of their series.
  std::map<std::size_t, Fans> fans_;
};

std::string backtest_page(const std::string& title, const ForecastDesign& design, const Backtest& result,
                          const FanCharts& charts);

}  // namespace mixden::detail

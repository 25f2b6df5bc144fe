#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "mixden/forecaster.hpp"

namespace mixden {

struct BacktestOptions {
  /// How many horizons at the table's end are forecast, one after another. 0 is three, or fewer of short series.
  int windows = 0;
  /// Of the report. If empty, it names the target.
  std::string title{};
  /// As in EstimatorRun.
  bool progress = false;
  int threads = 0;
  Notify notify{};
};

/// NaN where there was nothing to score.
struct ForecastScores {
  /// Twice the mean pinball loss at the deciles, over the mean absolute value.
  double wql = NAN;
  /// The median's absolute error, over the mean absolute change across a season in the series' past.
  double mase = NAN;
  /// The share of the values within the 80% interval.
  double coverage = NAN;
};

/// Of the model, and of a forecast that repeats the last season, on the same values.
struct ForecastComparison {
  std::size_t values = 0;
  ForecastScores model{};
  ForecastScores naive{};
};

struct Backtest {
  std::size_t series = 0;
  /// The last time that each window's forecast saw.
  std::vector<std::string> origins{};
  ForecastComparison overall{};
  std::vector<ForecastComparison> steps{};
  /// Of each series' sum over a window, where all of its values are known.
  ForecastComparison totals{};
  /// The series, the time, `window`, `step`, the observed value, and its forecast's mean and deciles.
  Predictions forecasts{};
  /// One page with fan charts. It needs no other file and holds no script.
  std::string html{};

  /// As `EvaluationReport::save`.
  void save(const std::filesystem::path& path) const;
};

/// Fits a Forecaster to the rows before the first window, and forecasts each window from the rows before that. The
/// windows begin at the same times for all series, so no series can give away another's future.
Backtest backtest(const ForecasterOptions& forecaster, const Table& table, const BacktestOptions& options = {});

/// The scores, as `mixden backtest` prints them.
std::string to_string(const Backtest& backtest);
std::string to_json(const Backtest& backtest);

}  // namespace mixden

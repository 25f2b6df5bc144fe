#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "mixden/forecaster.hpp"

namespace mixden {

struct BacktestOptions {
  /// How many consecutive horizons at the table's end to forecast. 0 means three, or fewer if the table is short.
  int windows = 0;
  /// The title of the page. If empty, it names the target.
  std::string title{};
  /// As in EstimatorRun.
  bool progress = false;
  int threads = 0;
  Notify notify{};
};

/// NaN where there was nothing to score.
struct ForecastScores {
  /// The weighted quantile loss: twice the mean pinball loss at the deciles, over the mean absolute value.
  double wql = NAN;
  /// The mean absolute scaled error: the median's absolute error, over the mean absolute change across a season in the
  /// series' past.
  double mase = NAN;
  /// The share of the values within the 80% interval.
  double coverage = NAN;
};

/// The scores of the model, and of a naive forecast that repeats the last season, on the same observed values.
struct ForecastComparison {
  std::size_t values = 0;
  ForecastScores model{};
  ForecastScores naive{};
};

struct Backtest {
  /// How many series were scored.
  std::size_t series = 0;
  /// The last time that each window's forecast saw.
  std::vector<std::string> origins{};
  ForecastComparison overall{};
  /// One for each step ahead.
  std::vector<ForecastComparison> steps{};
  /// For each series' sum over a window, where none of the window's values is missing.
  ForecastComparison totals{};
  /// The series, the time, `window`, `step`, the observed value, and its forecast's mean and deciles.
  Predictions forecasts{};
  /// One page with fan charts. It needs no other file and holds no script.
  std::string html{};

  /// Writes the page. Throws FileError if it cannot, or if the file holds something other than a page.
  void save(const std::filesystem::path& path) const;
};

/// Fits a Forecaster to the rows before the first window, and forecasts each window from all rows before it. The
/// windows begin at the same times for all series, so no series can give away another's future. Throws DataError if the
/// table is too short for the windows.
Backtest backtest(const ForecasterOptions& forecaster, const Table& table, const BacktestOptions& options = {});

/// The scores, as `mixden backtest` prints them without and with --json.
std::string to_string(const Backtest& backtest);
std::string to_json(const Backtest& backtest);

}  // namespace mixden

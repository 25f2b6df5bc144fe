#pragma once

#include "forecast/outlook.hpp"

namespace mixden::detail {

/// Builds a table whose rows begin with a series and a time.
class ForecastTable {
 public:
  /// `names` are for the columns of numbers that follow. Throws DataError if two columns would share a name.
  ForecastTable(const ForecasterOptions& options, const Table& table, const TimeColumn& times,
                const std::vector<std::string>& names);

  void add(const Series& series, int step, const std::vector<double>& numbers);
  /// The rows since the last call.
  Predictions take();

 private:
  const TimeColumn& times_;
  bool has_series_;
  Predictions blank_;
  Predictions table_;
};

/// `y_mean`, `y_stddev`, `y_q0.1` and so on, and the numbers that go under them.
std::vector<std::string> summary_names(const std::string& target, const std::vector<double>& levels);
std::vector<double> summary_numbers(const MeanAndQuantiles& summary);

/// What `Forecaster::forecast` gives.
void forecast_table(const ForecastDesign& design, const Model& model, const Table& table,
                    const ForecastOptions& options, const TakePredictions& take);

}  // namespace mixden::detail

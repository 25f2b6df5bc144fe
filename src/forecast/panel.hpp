#pragma once

#include "forecast/design.hpp"
#include "forecast/time_column.hpp"

// From a long table to series with a place for every step.
namespace mixden::detail {

/// The rows of each series in the order of time. The series are sorted by name, so the order of rows does not matter.
struct SeriesRows {
  std::vector<std::string> names;
  std::vector<std::vector<std::size_t>> rows;

  /// Throws DataError for a row without a series, and for a time that a series has twice.
  static SeriesRows of(const Table& table, const std::string& series, const TimeColumn& times);
  /// Warns of two names that differ only in letter case or spaces, and so may be meant as one.
  std::vector<std::string> warnings() const;
};

/// Every list has an item for each step from the first row to a horizon past the last.
struct Series {
  std::string name{};
  /// NaN in a gap.
  std::vector<double> values{};
  /// A simulated series has none of the next three.
  std::vector<Moment> times{};
  std::vector<bool> has_row{};
  /// For each covariate: numbers or the codes of categories, and NaN in a gap.
  std::vector<std::vector<double>> columns{};
  /// One past the step of the last value, and of the last row.
  int values_end = 0;
  int rows_end = 0;
};

/// Throws DataError, with the series and the time, for a time that is not on the design's grid.
std::vector<Series> read_series(const ForecastDesign& design, const Table& table, const TimeColumn& times,
                                const SeriesRows& order, Tally& tally);

/// Says how many steps lack a row, if any do.
std::vector<std::string> absence_notes(const ForecastDesign& design, const std::vector<Series>& all);

/// For a message: `the series "north"`, or `the series` if it is the only one.
std::string series_phrase(const std::string& name);

/// What a series' values have all been, and its forecasts will be too.
struct Support {
  bool is_whole = false;
  bool is_non_negative = false;

  /// Judges by the first `steps` steps of the series.
  static Support of(const ForecastDesign& design, const Series& series, int steps);
  /// The nearest value that the support allows.
  double nearest(double value) const;
};

}  // namespace mixden::detail

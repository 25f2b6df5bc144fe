#pragma once

#include "core/notices.hpp"
#include "forecast/panel.hpp"

namespace mixden::detail {

struct StudiedSeries {
  /// Its widening and dependence are still to be calibrated.
  ForecastDesign design;
  std::vector<Series> series;
};

/// Finds the step, the seasons and the use of each column. Rows after a series' last value play no part.
StudiedSeries study_series(const ForecasterOptions& options, const Table& table, const Notices& notices);

/// Throws DataError if the table has no rows, lacks a column that the options name, or has one in two roles.
void check_series_table(const ForecasterOptions& options, const Table& table);

/// The rows up to each series' last value, in the order of the table.
std::vector<std::size_t> rows_to_last_values(const ForecasterOptions& options, const Table& table,
                                             const SeriesRows& order);

/// Throws DataError unless some series has two times.
TimeGrid find_grid(const Table& table, const TimeColumn& times, const SeriesRows& order);

}  // namespace mixden::detail

#pragma once

#include <fmt/core.h>

#include <functional>

#include "mixden/backtest.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {

inline Table table_of(const std::string& text) { return read_table(Folder().write("series.csv", text)); }

/// The columns id, t and y, series by series.
inline Table panel(int series, int steps, const std::function<double(int id, int t)>& value) {
  Table::Column id{"id"}, t{"t"}, y{"y"};
  for (int k = 0; k < series * steps; ++k) {
    id.values.push_back(std::floor(1.0 * k / steps));
    t.values.push_back(k % steps);
    y.values.push_back(value(k / steps, k % steps));
  }
  return Table({id, t, y});
}

inline Table with_column(const Table& table, Table::Column column) {
  std::vector<Table::Column> columns = table.columns();
  std::erase_if(columns, [&](const Table::Column& each) { return each.name == column.name; });
  columns.push_back(std::move(column));
  return Table(columns);
}

inline ForecasterOptions options_for(int horizon, int epochs) {
  return {.target = "y",
          .time = "t",
          .series = "id",
          .horizon = horizon,
          .hidden = {32, 32},
          .ensemble = 1,
          .epochs = epochs};
}

/// For tests that do not look at the accuracy.
inline ForecasterOptions quick(int horizon) {
  ForecasterOptions options = options_for(horizon, 1);
  options.hidden = {4};
  return options;
}

inline Forecaster fitted(const ForecasterOptions& options, const Table& table) {
  Forecaster forecaster(options);
  forecaster.fit(table, {.threads = 1});
  return forecaster;
}

}  // namespace mixden::test

#include "forecast/panel.hpp"

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/cells.hpp"

namespace mixden::detail {
namespace {

/// The steps of a series' rows, from its first.
std::vector<int> steps_of(const TimeGrid& grid, const Table& table, const TimeColumn& times, const std::string& name,
                          const std::vector<std::size_t>& rows) {
  // A mistyped year must not ask for gigabytes of gaps.
  const std::int64_t most = std::min<std::int64_t>(100'000 + 1000 * std::ssize(rows), 1'000'000'000);
  std::vector<int> steps{0};
  for (std::size_t k = 1; k < rows.size(); ++k) {
    const std::optional<std::int64_t> count = grid.steps_between(times[rows[k - 1]], times[rows[k]]);
    const bool is_even = count && *count > 0;
    if (!is_even || *count > most - steps.back()) {
      fail<DataError>("{}: {} has {} from {} to {}, where the steps are of {}", table.place(rows[k]),
                      series_phrase(name), is_even ? "too long a gap" : "an uneven step",
                      times.text(times[rows[k - 1]]), times.text(times[rows[k]]), grid.describe());
    }
    steps.push_back(steps.back() + static_cast<int>(*count));
  }
  return steps;
}

/// The day of the month on which a monthly series falls; 31 stands for the last.
int day_of_month(const TimeColumn& times, const std::vector<std::size_t>& rows) {
  int latest = 1;
  bool are_ends = true;
  for (const std::size_t row : rows) {
    const Day day = Day::at(times[row].local);
    latest = std::max(latest, day.day);
    are_ends = are_ends && day.day == day.days_in_month;
  }
  return are_ends ? 31 : latest;
}

/// Gives a time to each step without a row. The zone's offset is that of 52 weeks before, if the series is so old,
/// since clocks change on the same day of the week each year.
void fill_times(const TimeGrid& grid, int day, Series& series) {
  std::vector<Moment>& times = series.times;
  const double year = grid.unit == TimeGrid::Unit::month ? days_in_year : 364;
  const std::int64_t year_steps = std::max<std::int64_t>(1, std::llround(year / grid.days()));
  const auto offset = [&](std::int64_t step) { return times[step].local - times[step].universal; };
  for (int step = 1, from = 0; step < std::ssize(times); ++step) {
    if (series.has_row[step]) {
      from = step;
      continue;
    }
    Moment& time = times[step] = grid.after(times[from], step - from, day);
    if (!time.has_zone || step < year_steps) continue;
    const double ahead = offset(step - year_steps);
    grid.unit == TimeGrid::Unit::millisecond ? time.local = time.universal + ahead
                                             : time.universal = time.local - ahead;
  }
}

/// One number for each row, and NaN in a gap. Of a date it is the time alone, without the cycles.
std::vector<double> encoded(const ColumnCode& code, const Table& table, Oddities& oddities) {
  const std::size_t width = code.width();
  std::vector<double> cells(table.rows() * width);
  code.encode_feature(table, cells.data(), width, oddities);
  for (std::size_t row = 0; row < table.rows(); ++row)
    cells[row] = cells[row * width] == gap_mark ? NAN : cells[row * width];
  cells.resize(table.rows());
  return cells;
}

}  // namespace

std::string series_phrase(const std::string& name) {
  return name.empty() ? "the series" : fmt::format("the series \"{}\"", printable(name));
}

SeriesRows SeriesRows::of(const Table& table, const std::string& series, const TimeColumn& times) {
  // Series that are named by numbers come first, in numerical order.
  std::map<std::pair<double, std::string>, std::vector<std::size_t>> groups;
  const Table::Column* column = series.empty() ? nullptr : &table.column(series);
  // Labels keep a mark such as NA, which may well name a country or a region.
  const std::vector<std::string> labels = column ? labels_of(*column) : std::vector<std::string>();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::pair<double, std::string> key{INFINITY, ""};
    if (column) {
      key.second = labels[row];
      if (key.second.empty()) reject_cell(table, *column, row, "the row names no series");
      if (!std::isnan(column->values[row])) key.first = column->values[row];
    }
    groups[key].push_back(row);
  }
  SeriesRows order;
  const auto instant = [&](std::size_t row) { return times[row].universal; };
  for (auto& [key, rows] : groups) {
    std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(instant(row), row); });
    if (const auto twice = std::ranges::adjacent_find(rows, {}, instant); twice != rows.end()) {
      const Moment& time = times[*twice];
      const bool may_be_autumn = times.has_dates() && !time.has_zone && time.local != std::floor(time.local);
      fail<DataError>("{}: {} has the time {} twice, also at {}{}{}", table.place(twice[1]), series_phrase(key.second),
                      times.text(time), table.place(*twice),
                      column ? ""
                             : ". If the table holds several series, name their column with --series; if another "
                               "column holds the month or the quarter, join the two, as in 2024-01 or 2024Q1",
                      may_be_autumn ? ". If the clocks went back then, write the times with their zone" : "");
    }
    order.names.push_back(key.second);
    order.rows.push_back(std::move(rows));
  }
  return order;
}

std::vector<std::string> SeriesRows::warnings() const {
  std::map<std::string, const std::string*> seen;
  for (const std::string& name : names) {
    if (const auto [other, is_new] = seen.emplace(name_key(name), &name); !is_new) {
      return {fmt::format("\"{}\" and \"{}\" count as two series, though they are spelt almost alike",
                          printable(*other->second), printable(name))};
    }
  }
  return {};
}

std::vector<Series> read_series(const ForecastDesign& design, const Table& table, const TimeColumn& times,
                                const SeriesRows& order, Tally& tally) {
  const std::optional<Table> copy =
      design.options.missing.empty() ? std::nullopt : std::optional(without_marks(table, design.options.missing));
  const Table& cells = copy ? *copy : table;
  std::vector<double> values(table.rows());
  Oddities gaps;
  design.encoder.targets[0].encode_target(cells, values.data(), 1, gaps);
  std::vector<std::vector<double>> columns;
  columns.reserve(design.encoder.features.size());
  for (const ColumnCode& code : design.encoder.features) columns.push_back(encoded(code, cells, tally[code.name]));

  std::vector<Series> all;
  for (std::size_t k = 0; k < order.names.size(); ++k) {
    const std::vector<std::size_t>& rows = order.rows[k];
    const std::vector<int> steps = steps_of(design.grid, table, times, order.names[k], rows);
    const std::size_t length = steps.back() + 1 + design.options.horizon;
    const std::vector<double> blank(length, NAN);
    Series& series = all.emplace_back(Series{order.names[k], blank, std::vector<Moment>(length),
                                             std::vector<bool>(length), std::vector(columns.size(), blank)});
    for (std::size_t r = 0; r < rows.size(); ++r) {
      const int step = steps[r];
      series.values[step] = values[rows[r]];
      series.times[step] = times[rows[r]];
      series.has_row[step] = true;
      for (std::size_t c = 0; c < columns.size(); ++c) series.columns[c][step] = columns[c][rows[r]];
      if (!std::isnan(series.values[step])) series.values_end = step + 1;
    }
    series.rows_end = steps.back() + 1;
    fill_times(design.grid, design.grid.unit == TimeGrid::Unit::month ? day_of_month(times, rows) : 0, series);
  }
  return all;
}

std::vector<std::string> absence_notes(const ForecastDesign& design, const std::vector<Series>& all) {
  std::size_t steps = 0, rows = 0;
  for (const Series& series : all) {
    steps += series.rows_end;
    rows += std::count(series.has_row.begin(), series.has_row.end(), true);
  }
  if (rows == steps) return {};
  return {fmt::format("{} of the {} steps of {} have no row; they count as unknown, so add rows for those that are 0",
                      steps - rows, steps, design.grid.describe())};
}

Support Support::of(const ForecastDesign& design, const Series& series, int steps) {
  Support support{true, design.is_non_negative};
  int seen = 0;
  for (const double value : std::span(series.values).first(steps)) {
    if (std::isnan(value)) continue;
    ++seen;
    support.is_whole &= value == std::floor(value);
    support.is_non_negative &= value >= 0;
  }
  // Among series of fractions, a few whole values may be chance.
  support.is_whole &= design.is_whole || seen >= 12;
  return support;
}

double Support::nearest(double value) const {
  // Adding 0 turns −0 into 0.
  if (is_whole) value = std::round(value) + 0.0;
  return is_non_negative ? std::max(0.0, value) : value;
}

}  // namespace mixden::detail

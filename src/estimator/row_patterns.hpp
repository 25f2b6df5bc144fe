#pragma once

#include <unordered_set>

#include "data/encoder.hpp"

namespace mixden::detail {

/// Signs that the rows of a table are not independent.
struct RowPatterns {
  /// The features, and then the targets.
  std::vector<std::string> compared_columns;
  /// Digests of those columns in rows that occur more than once; in a large table, of a sample of them. It
  /// is empty if the columns have so few values that independent rows would agree too.
  std::unordered_set<std::uint64_t> copied_rows;
  /// The name of a date that the rows follow, throughout or series by series. Empty if there is none.
  std::string ordered_date;
  /// That date's code, if it starts again with each series.
  std::optional<ColumnCode> restarting_date;
  /// The name of a column whose labels each have one run of rows. Empty if there is none, or if a date rises
  /// throughout.
  std::string series;
  /// The first row of each run, and then the number of rows.
  std::vector<std::size_t> series_starts;
  /// A column whose labels have a few rows each, which lie together or share a measurement.
  std::string group;
};

RowPatterns find_patterns(const Encoder& encoder, const Pass& pass);

/// For each row, a digest of its cells in these columns.
std::vector<std::uint64_t> digests_of(const Table& table, const std::vector<std::string>& columns);
/// For each row, the number or time in a column, and `gap_mark` if it is missing.
std::vector<double> values_of(const ColumnCode& code, const Table& table);

}  // namespace mixden::detail

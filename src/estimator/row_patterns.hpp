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
  /// A date that the rows follow, throughout or series by series; and that date in the second case.
  std::string ordered_date;
  std::optional<ColumnCode> restarting_date;
  /// A column each of whose labels has one run of rows, unless a date rises throughout; and where the runs start,
  /// followed by the number of rows.
  std::string series;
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

#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "mixden/table.hpp"

// What a cell of a table holds.
namespace mixden::detail {

/// The texts that mark a missing cell in any table, in lower case.
inline constexpr std::array<std::string_view, 8> usual_missing_marks{"",     "na",  "n/a",  "#n/a",
                                                                     "<na>", "nan", "-nan", "null"};

/// Whether the text is one of `usual_missing_marks`, in any letter case.
bool is_missing_mark(std::string_view text);

/// The number that a user's mark of missing cells spells, or NaN. `decimal` is the table's.
double number_of_mark(std::string_view mark, char decimal);

/// Whether a value is the number that marks missing cells, or that number rounded to float32. The rounding does not
/// count for a whole number below 2^53, since the neighbour that it rounds to may be a real value.
inline bool holds_mark(double value, double mark) {
  if (value == mark) return true;
  return value == static_cast<float>(mark) && (mark != std::floor(mark) || std::abs(mark) >= first_inexact);
}

/// The cell's text, or nothing.
inline std::string_view text_at(const Table::Column& column, std::size_t row) {
  return column.texts.empty() ? std::string_view() : column.texts[row];
}

/// How a number or a missing cell was spelt, or nothing if its value tells that.
std::string_view spelling_at(const Table::Column& column, std::size_t row);

inline bool is_missing(const Table::Column& column, std::size_t row) {
  return std::isnan(column.values[row]) && text_at(column, row).empty();
}

/// A copy in which cells that hold one of the marks are missing.
Table without_marks(const Table& table, const std::vector<std::string>& marks);

/// The cell as a category: as it was spelt, and empty if it is missing.
std::string label_at(const Table::Column& column, std::size_t row);

/// Likewise, but a usual mark of a missing cell is a category if it is among `labels`.
std::string label_at(const Table::Column& column, std::size_t row, const std::vector<std::string>& labels);

/// Throws DataError, which names the place, the column and the cause.
[[noreturn]] void reject_cell(const Table& table, const Table::Column& column, std::size_t row, std::string_view cause);

/// Why a cell does not serve as a finite number, with the option that would make it one, if there is any.
std::string why_not_a_number(const Table::Column& column, std::size_t row);

}  // namespace mixden::detail

#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mixden/table.hpp"

// From the text of a cell to a number, a text or nothing, and back.
namespace mixden::detail {

/// Without the spaces around it, also those that do not break.
std::string_view trimmed(std::string_view text);

bool is_missing_mark(std::string_view text);

/// The number that a text spells with this decimal mark. Digits may be grouped in threes.
std::optional<double> parse_number(std::string_view text, char decimal);

/// Whether it is a number with either decimal mark.
inline bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

/// The only decimal mark with which the text is a number, or 0.
char decimal_mark_of(std::string_view text);

/// Whether a person would take it for a number, though the reader did not: 1,234 or 5% or $3.
bool looks_like_number(std::string_view text);

/// Reads the cells of one file. A number that the two decimal marks read differently stays a text until the mark is
/// known, and one that would be read as grouped thousands, until the user has named the mark.
class CellReader {
 public:
  struct Marks {
    /// From the user.
    char given = 0;
    /// From the start of the file.
    char found = 0;
    /// Whether 1.234 may be taken for a fraction without other evidence.
    bool presumes_point = true;
  };

  CellReader(Marks marks, std::vector<std::string> missing);

  /// Adds a cell to a column, whose `texts` may be left shorter than its `values`. True if it has a text.
  bool add(std::string_view text, Table::Column& column);

  /// 0 while it is unknown.
  char decimal() const { return decimal_; }

 private:
  bool add_slowly(std::string_view text, Table::Column& column);
  std::optional<double> number(std::string_view text);

  Marks marks_;
  std::vector<std::string> missing_;
  char decimal_;
};

/// The cell's text, or nothing.
inline std::string_view text_at(const Table::Column& column, std::size_t row) {
  return column.texts.empty() ? std::string_view() : column.texts[row];
}

inline bool is_missing(const Table::Column& column, std::size_t row) {
  return std::isnan(column.values[row]) && text_at(column, row).empty();
}

/// A copy in which cells that hold one of the marks are missing.
Table without_marks(const Table& table, const std::vector<std::string>& marks);

/// The cell as a category: the same for 12 and 12.0, and empty if it is missing.
std::string label_at(const Table::Column& column, std::size_t row);

/// Throws DataError, which names the place, the column and the cause.
[[noreturn]] void reject_cell(const Table& table, const Table::Column& column, std::size_t row, std::string_view cause);

/// Why a cell does not serve as a finite number, with the option that would make it one, if there is any.
std::string why_not_a_number(const Table::Column& column, std::size_t row);

}  // namespace mixden::detail

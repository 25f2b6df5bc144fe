#pragma once

#include <string>
#include <vector>

#include "data/records.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// The start of a text. Unless it `is_whole`, its last record may be cut short.
struct TextStart {
  std::string text{};
  bool is_whole = false;
  /// Names the text in errors.
  std::string source{};
};

/// How a table lies in its text.
struct TextLayout {
  Separator separator;
  /// The line of the header, or of the first row if there is none.
  std::size_t first_line = 1;
  bool has_header = true;
  /// Whether there is text above that line.
  bool has_title = false;
  /// The lines of the records between the header and the rows.
  std::vector<std::size_t> unit_lines;
  /// Whether the header lacks a field for the first column, as R writes it.
  bool has_row_names = false;
  /// Whether some column is one of numbers.
  bool has_numbers = false;
  /// The columns' names, without empty columns at the end. Empty if there is no table.
  std::vector<std::string> names;
  /// The decimal mark that more of the numbers show, or 0.
  char decimal = 0;
  bool shows_both_marks = false;
};

/// Finds what the options leave open.
TextLayout find_layout(const TextStart& start, const ReadOptions& options);

}  // namespace mixden::detail

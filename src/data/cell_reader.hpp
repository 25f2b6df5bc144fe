#pragma once

#include "core/numbers.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// Reads the cells of one file. A number that the two decimal marks read differently stays a text until the mark is
/// known, and one that would be read as grouped thousands, until the mark is certain.
class CellReader {
 public:
  struct Marks {
    /// If 0, the first number that shows a decimal mark decides.
    char decimal = '.';
    bool is_certain = false;
    /// The separator of the file's fields.
    char separator = 0;
  };

  CellReader(Marks marks, std::vector<std::string> missing);

  /// Appends a cell to a column, whose `texts` may be left shorter than its `values`. True if the cell has a text.
  bool add(std::string_view text, Table::Column& column);
  /// The number that a text spells. Absent if it is no number, or an ambiguous one.
  std::optional<double> number(std::string_view text);

  /// The decimal mark, or 0 while it is unknown.
  char decimal() const { return marks_.decimal; }

 private:
  bool add_slowly(std::string_view text, Table::Column& column);
  bool is_marked(double value) const;

  Marks marks_;
  std::vector<std::string> missing_;
  std::vector<double> missing_numbers_;
};

/// Whether numbers that all show this decimal mark make it certain. Between commas, "1,2" may well be a list.
inline bool can_be_certain(char decimal, char separator) { return decimal != 0 && decimal != separator; }

}  // namespace mixden::detail

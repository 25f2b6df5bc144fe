#pragma once

#include <map>
#include <unordered_map>

#include "data/column_code.hpp"

namespace mixden::detail {

/// Finds the category or class of a cell. The code must outlive it.
class LabelIndex {
 public:
  explicit LabelIndex(const ColumnCode& code);

  struct Match {
    /// Empty for a missing cell.
    std::string label;
    /// Absent if the code has no such label.
    std::optional<std::size_t> index;
  };

  /// A label with the cell's own spelling comes first. Failing that, a number finds a label of its value, since other
  /// programs turn 01 into 1 and 1 into 1.0; but 1.10 is not taken for 1.1. Throws DataError if several would do.
  Match find(const Table& table, const Table::Column& column, std::size_t row) const;

 private:
  std::optional<std::size_t> index_of(std::string_view label) const;

  const ColumnCode& code_;
  std::unordered_map<std::string_view, std::size_t> by_spelling_;
  std::multimap<double, std::size_t> by_value_;
};

}  // namespace mixden::detail

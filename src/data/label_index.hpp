#pragma once

#include <map>
#include <unordered_map>

#include "data/column_code.hpp"

namespace mixden::detail {

/// What true, True, TRUE and their opposites mean; nothing for any other label.
std::optional<bool> truth_of(std::string_view label);

/// Finds the category or class of a cell. The code must outlive it.
class LabelIndex {
 public:
  using ByValue = std::multimap<double, std::size_t>;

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

  /// The index of the label with exactly this spelling. It allocates nothing, nor does `indices_of`.
  std::optional<std::size_t> index_of(std::string_view label) const;
  /// The labels that spell this number, each as its value and its index.
  std::pair<ByValue::const_iterator, ByValue::const_iterator> indices_of(double value) const {
    return by_value_.equal_range(value);
  }

 private:
  const ColumnCode& code_;
  std::unordered_map<std::string_view, std::size_t> by_spelling_;
  ByValue by_value_;
};

}  // namespace mixden::detail

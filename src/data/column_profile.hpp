#pragma once

#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "data/column_code.hpp"

namespace mixden::detail {

/// What the cells of one column show of its kind. Its memory is bounded, however many it sees.
class ColumnProfile {
 public:
  void add(const Table::Column& column, std::size_t row);

  std::size_t present() const { return numbers_ + words_; }
  /// A few stray words do not make a column of numbers or dates one of categories.
  ColumnCode::Kind kind() const;
  /// Why the column would tell a model nothing, or empty. `rows` is that of the whole table.
  std::string reason_to_leave_out(const std::string& name, std::size_t rows) const;
  /// For a column of numbers or dates.
  ColumnCode code(const std::string& name) const;

 private:
  /// Of the numbers, or of the dates as read in one order.
  struct Spread {
    std::size_t count = 0;
    double mean = 0;
    double least = INFINITY;
    double most = -INFINITY;

    void add(double value);
  };

  void add_number(double value);
  void add_word(std::string_view text);

  std::size_t missing_ = 0;
  std::size_t numbers_ = 0;
  std::size_t words_ = 0;
  Spread values_;
  bool are_whole_ = true;
  bool are_rising_ = true;
  /// Among the first few.
  std::set<double> distinct_numbers_;
  std::unordered_set<std::uint64_t> distinct_words_;
  Spread day_first_;
  Spread month_first_;
  bool has_clock_ = false;
  bool depends_on_order_ = false;
  std::optional<bool> stated_order_;
};

/// How often each category occurs.
class LabelCounts {
 public:
  /// Throws DataError, with the place, at the label that goes past the limit.
  void add(const Table& table, const Table::Column& column, std::size_t row, bool is_target);

  ColumnCode code(const std::string& name, bool is_target) const;

 private:
  std::map<std::string, std::size_t> counts_;
};

}  // namespace mixden::detail

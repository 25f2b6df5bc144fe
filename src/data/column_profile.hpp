#pragma once

#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "data/column_code.hpp"
#include "data/dates.hpp"

namespace mixden::detail {

/// Statistics of one column's cells, from which its kind is judged. Its memory is bounded, however many cells it sees.
class ColumnProfile {
 public:
  /// Adds the cells of a block. `column` is one of `table`'s.
  void add(const Table& table, const Table::Column& column);

  std::size_t present() const { return numbers_ + words_; }
  bool has_words() const { return words_ > 0; }
  /// A few stray words do not make a column of numbers or dates one of categories.
  ColumnCode::Kind kind() const;
  /// Whether its numbers are codes, as zeros in front of some show.
  bool has_codes() const { return has_leading_zero_ && are_whole_ && kind() == ColumnCode::Kind::number; }
  /// Why the column would tell a model nothing, or empty. `rows` is the number of rows in the whole table.
  std::string reason_to_leave_out(const std::string& name, std::size_t rows) const;
  /// The code for a feature of numbers or dates.
  ColumnCode code(const std::string& name) const;
  /// The code for a column that must hold numbers, with nothing to stand in for a missing one.
  ColumnCode strict_code(const std::string& name) const;

 private:
  /// The count and range of the numbers, or of the dates as read in one order.
  struct Spread {
    std::size_t count = 0;
    double least = INFINITY;
    double most = -INFINITY;

    void add(double value);
  };

  void add_categories(const Table::Column& column);
  void add_number(double value);
  void add_word(std::string_view text, const Table::Origin& origin);
  void add_moments(std::optional<Moment> day_first, std::optional<Moment> month_first);
  bool has_dates() const;
  bool has_measures() const;

  /// Whether the table says that the cells are categories. They all count as words then.
  bool is_declared_ = false;
  std::size_t numbers_ = 0;
  std::size_t words_ = 0;
  Spread values_;
  bool are_whole_ = true;
  bool are_rising_ = true;
  bool has_leading_zero_ = false;
  /// The distinct values among the first few numbers; and among all codes and words, up to the limit of categories.
  std::set<double> distinct_numbers_;
  std::unordered_set<double> distinct_codes_;
  std::unordered_set<std::uint64_t> distinct_words_;
  Spread day_first_;
  Spread month_first_;
  ZoneWatch zones_;
  bool has_clock_ = false;
  bool depends_on_order_ = false;
  /// How many words are dates; how many of those could be codes, as 2024-031 could; and how many are like Jan-10.
  std::size_t written_dates_ = 0;
  std::size_t doubtful_dates_ = 0;
  std::size_t months_ = 0;
  std::optional<bool> stated_order_;
  bool is_order_told_ = false;
  /// The function that has read every number so far as a date, or null.
  std::optional<Moment> (*numeric_date_)(double) = nullptr;
  std::string sign_;
  /// The unit of the first word such as 12 kg, and how many words have that unit.
  std::string unit_;
  std::size_t measures_ = 0;
};

/// How often each category occurs.
class LabelCounts {
 public:
  /// `marks` are the usual marks of a missing cell that are categories here.
  explicit LabelCounts(std::vector<std::string> marks = {}) : marks_(std::move(marks)) {}

  /// Throws DataError, with the place, at the label that goes past the limit.
  void add(const Table& table, const Table::Column& column, std::size_t row, bool is_target);

  /// A feature keeps no label that occurs once: a model could learn nothing from it, and it may name a person.
  ColumnCode code(const std::string& name, bool is_target) const;

 private:
  std::vector<std::string> marks_;
  std::map<std::string, std::size_t> counts_;
};

}  // namespace mixden::detail

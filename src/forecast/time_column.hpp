#pragma once

#include "data/column_code.hpp"
#include "forecast/time_grid.hpp"

namespace mixden::detail {

/// How a column of times is read. Numbers such as 20240131 and 202401 are dates.
ColumnCode learn_time_code(const Table& table, const std::string& name);

/// The times of a table's rows, and how to write others like them.
class TimeColumn {
 public:
  /// Throws DataError, with the place, for a cell that is no such time.
  TimeColumn(const Table& table, const ColumnCode& code);

  const Moment& operator[](std::size_t row) const { return times_[row]; }
  bool has_dates() const { return has_dates_; }
  std::string text(const Moment& time) const;
  /// The time as the column would write it, if the column holds numbers. Otherwise use `text`.
  std::optional<double> number(const Moment& time) const;
  /// The type of such times in Arrow and Parquet.
  std::string arrow_format() const;

 private:
  enum class Form { number, month_number, day_number, month, day, clock };

  std::vector<Moment> times_;
  bool has_dates_;
  Form form_ = Form::number;
  char separator_ = ' ';
  bool is_universal_ = false;
};

}  // namespace mixden::detail

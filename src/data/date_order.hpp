#pragma once

#include "mixden/table.hpp"

namespace mixden::detail {

/// Finds from the dates of one column of a file, such as 31/01/2024, whether its days come before its months.
class DateOrder {
 public:
  /// Sets the `day_first` of the column's next block, if it is not set and the file has shown it.
  void settle(Table::Column& column);

 private:
  std::optional<bool> day_first_;
  /// Once ambiguous dates have gone out without an order, later ones must not be read in another.
  bool is_too_late_ = false;
};

}  // namespace mixden::detail

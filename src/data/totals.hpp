#pragma once

#include <vector>

#include "mixden/table.hpp"

namespace mixden::detail {

/// Notices the row of totals that a spreadsheet often has below its data.
class TotalsWatch {
 public:
  /// Call this for each block but the last.
  void add(const Table& block) { add(block, block.rows()); }
  /// The number of rows at the end of the last block that sum up those above them.
  std::size_t summary_rows(const Table& block);

 private:
  /// The running sum of one column's numbers.
  struct Sum {
    double total = 0;
    double largest = 0;
    std::size_t count = 0;
  };

  void add(const Table& block, std::size_t rows);
  bool sums_up(const Table& block, std::size_t row, bool is_labelled) const;

  std::vector<Sum> sums_;
};

}  // namespace mixden::detail

#pragma once

#include <vector>

#include "mixden/table.hpp"

namespace mixden::detail {

/// Notices the row of totals that a spreadsheet often has below its data.
class TotalsWatch {
 public:
  void add(const Table& block);
  /// The place of the last row so far if it looks like one, else nothing.
  const std::string& place() const { return place_; }

 private:
  std::vector<double> sums_;
  std::vector<double> largest_;
  std::string place_;
};

}  // namespace mixden::detail

#pragma once

#include "data/permutation.hpp"

namespace mixden::detail {

/// Which rows train and which validate.
class Split {
 public:
  /// Holds out `share` of the rows, rounded to the nearest: a seeded random choice, or the tail. Throws DataError if
  /// a side that should have rows has none.
  Split(std::size_t rows, double share, bool tail, std::uint64_t seed);

  std::size_t training_rows() const { return training_rows_; }
  std::size_t validation_rows() const { return rows_ - training_rows_; }
  std::size_t training_row(std::size_t index) const { return order_[index]; }
  std::size_t validation_row(std::size_t index) const { return order_[training_rows_ + index]; }
  /// For each row, whether it trains.
  std::vector<bool> training_marks() const;

 private:
  std::size_t rows_;
  std::size_t training_rows_;
  Permutation order_;
};

}  // namespace mixden::detail

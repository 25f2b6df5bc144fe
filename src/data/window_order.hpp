#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/permutation.hpp"

namespace mixden::detail {

/// An order of the training rows of a file that is too large to be read row by row at random.
///
/// The file is cut into small pieces. Each epoch deals them at random into windows that fit in memory, and shuffles
/// the rows of each window. A window has about a thousand pieces from all over the file, so even in a sorted file a
/// batch is close to a random sample.
class WindowOrder {
 public:
  struct Window {
    /// In rising order.
    std::vector<std::size_t> pieces;
    /// A row's place among the rows of those pieces, for each training row in its turn.
    std::vector<std::uint32_t> slots;
    /// How many training rows of the epoch come before.
    std::size_t first = 0;
  };

  /// Without a seed, rows keep their order.
  WindowOrder(const std::vector<bool>& is_training, std::size_t window_rows, std::optional<std::uint64_t> seed);

  std::size_t piece_rows() const { return piece_rows_; }
  std::size_t row_at(const Window& window, std::size_t slot) const {
    return window.pieces[slot / piece_rows_] * piece_rows_ + slot % piece_rows_;
  }

  /// The window that holds a position of an epoch.
  Window window_at(std::int64_t epoch, std::size_t position);

 private:
  std::vector<std::size_t> pieces_of(std::size_t window) const;

  const std::vector<bool>& is_training_;
  std::size_t piece_rows_;
  std::optional<std::uint64_t> seed_;
  /// The training rows of each piece.
  std::vector<std::uint32_t> counts_;
  std::size_t windows_;

  std::int64_t epoch_ = -1;
  Permutation deal_;
  /// For each window of that epoch, the training rows up to its end.
  std::vector<std::size_t> ends_;
};

}  // namespace mixden::detail

#pragma once

#include <span>
#include <vector>

#include "core/buffer.hpp"

// Sums over a batch that reach only a few rows of a large table, as the gradient of an embedding does.
namespace mixden::detail {

/// What one shard of a batch adds to the table, in order.
struct RowLog {
  /// Makes room for the values of `count` more rows, and gives its address.
  void* extend(std::size_t count, std::size_t row_bytes) {
    const std::size_t used = rows.size() * row_bytes;
    if (values.size() < used + count * row_bytes) values.resize(2 * (used + count * row_bytes));
    return &values[used];
  }

  std::vector<int> rows;
  std::vector<std::byte> values;
};

/// The rows of a table that are not all 0, each once, and their values one after another.
class SparseRows {
 public:
  SparseRows(DType dtype, std::size_t table_size, int width);

  int width() const { return width_; }
  const std::vector<int>& rows() const { return rows_; }
  std::size_t size() const { return rows_.size() * width_; }
  /// Padded as a Buffer is.
  const void* values() const { return values_.data(); }

  /// Takes the sum of the logs. `table` holds the previous sum in full, and is updated to this one.
  void add_up(std::span<const RowLog* const> logs, void* table);
  /// Takes the rows of a full table that are not all 0.
  void read(const void* table);

  /// `gather` copies `rows()` of another table to consecutive rows of `compact`, which grows as needed. `scatter`
  /// copies them back.
  void gather(const void* table, Buffer& compact) const;
  void scatter(const Buffer& compact, void* table) const;

 private:
  std::size_t row_bytes() const { return width_ * bytes_of(values_.dtype()); }
  bool is_zero(const void* row) const;
  void drop_zeros();

  int width_;
  std::vector<int> rows_;
  Buffer values_;
  /// One row of zeros.
  Buffer zeros_;
  /// For each row of the table, its place in `rows_` while logs are added up, and otherwise −1.
  std::vector<int> places_;
};

}  // namespace mixden::detail

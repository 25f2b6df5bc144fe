#include "graph/sparse_rows.hpp"

#include <algorithm>
#include <cstring>

namespace mixden::detail {
namespace {

void reserve(Buffer& buffer, DType dtype, std::size_t size) {
  if (buffer.size() < size || !buffer.data() || buffer.dtype() != dtype) buffer = Buffer(dtype, 2 * size + 1);
}

/// Rows are short, and a call of memcpy would take longer than the copy.
void copy_row(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t piece = 16;
  if (bytes < piece) {
    std::memcpy(to, from, bytes);
    return;
  }
  const auto copy_piece = [=](std::size_t at) {
    std::memcpy(static_cast<std::byte*>(to) + at, static_cast<const std::byte*>(from) + at, piece);
  };
  for (std::size_t at = 0; at + piece < bytes; at += piece) copy_piece(at);
  copy_piece(bytes - piece);
}

}  // namespace

SparseRows::SparseRows(DType dtype, std::size_t table_size, int width)
    : width_(width), values_(dtype, width), zeros_(dtype, width), places_(table_size / width, -1) {}

void SparseRows::add_up(std::span<const RowLog* const> logs, void* table) {
  for (const int row : rows_) copy_row(static_cast<std::byte*>(table) + row * row_bytes(), zeros_.data(), row_bytes());
  rows_.clear();
  std::size_t most = 0;
  for (const RowLog* log : logs) most += log->rows.size();
  reserve(values_, values_.dtype(), most * width_);
  with_type(values_.dtype(), [&]<class T>(T) {
    for (const RowLog* log : logs) {
      for (const int row : log->rows) __builtin_prefetch(&places_[row]);
      const T* next = reinterpret_cast<const T*>(log->values.data());
      for (const int row : log->rows) {
        const bool is_new = places_[row] < 0;
        if (is_new) places_[row] = static_cast<int>(rows_.size());
        if (is_new) rows_.push_back(row);
        T* sum = static_cast<T*>(values_.data(static_cast<std::size_t>(places_[row]) * width_));
        if (is_new) copy_row(sum, next, row_bytes());
        for (int k = 0; !is_new && k < width_; ++k) sum[k] += next[k];
        next += width_;
      }
    }
  });
  for (const int row : rows_) places_[row] = -1;
  drop_zeros();
  scatter(values_, table);
}

void SparseRows::read(const void* table) {
  rows_.clear();
  for (int row = 0; row < std::ssize(places_); ++row) {
    if (!is_zero(static_cast<const std::byte*>(table) + row * row_bytes())) rows_.push_back(row);
  }
  gather(table, values_);
}

bool SparseRows::is_zero(const void* row) const {
  for (int k = 0; k < width_; ++k) {
    if (detail::read(values_.dtype(), row, k) != 0) return false;
  }
  return true;
}

// A row that only examples of weight 0 looked up must not move. Ranks add whole tables, and could not tell such a row
// from one that was never looked up.
void SparseRows::drop_zeros() {
  std::size_t kept = 0;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (is_zero(values_.data(k * width_))) continue;
    if (kept != k) copy_row(values_.data(kept * width_), values_.data(k * width_), row_bytes());
    rows_[kept++] = rows_[k];
  }
  rows_.resize(kept);
}

void SparseRows::gather(const void* table, Buffer& compact) const {
  reserve(compact, values_.dtype(), size());
  const auto* from = static_cast<const std::byte*>(table);
  for (const int row : rows_) __builtin_prefetch(from + row * row_bytes());
  for (std::size_t k = 0; k < rows_.size(); ++k)
    copy_row(compact.data(k * width_), from + rows_[k] * row_bytes(), row_bytes());
}

void SparseRows::scatter(const Buffer& compact, void* table) const {
  for (std::size_t k = 0; k < rows_.size(); ++k)
    copy_row(static_cast<std::byte*>(table) + rows_[k] * row_bytes(), compact.data(k * width_), row_bytes());
}

}  // namespace mixden::detail

#pragma once

#include <cmath>
#include <functional>

#include "mixden/arrow.hpp"

namespace mixden::detail {

/// What a schema's metadata holds under a key.
std::optional<std::string_view> metadata_of(const ArrowSchema& schema, std::string_view key);

/// Some rows of an array.
class ArrowSlice {
 public:
  /// Throws DataError if the array is shorter.
  ArrowSlice(const ArrowArray& whole, std::size_t first, std::size_t count);
  /// A row for each index, which holds that entry of the dictionary, or null for NaN. `indices` must outlive the slice.
  ArrowSlice(const ArrowArray& dictionary, const std::vector<double>& indices);

  const ArrowArray& array;
  std::size_t rows;

  /// One of the array's buffers. Throws DataError if the array lacks it.
  const char* buffer(std::int64_t index) const;
  /// The place of a row among the items of the buffers.
  std::size_t place(std::size_t row) const {
    return start_ + (indices_ ? static_cast<std::size_t>(indices_[row]) : row);
  }
  bool bit(const char* bits, std::size_t row) const {
    return ((static_cast<unsigned char>(bits[place(row) / 8]) >> (place(row) % 8)) & 1U) != 0;
  }
  bool is_null(std::size_t row) const {
    return (indices_ && std::isnan(indices_[row])) || (validity_ && !bit(validity_, row));
  }

 private:
  std::size_t start_;
  const char* validity_;
  const double* indices_ = nullptr;
};

/// Reads the arrays of one of Arrow's fields as the cells of a column.
class ArrowField {
 public:
  using Reader = std::function<void(const ArrowSlice& slice, Table::Column& column)>;

  /// `decimal` is the mark of numbers that are stored as strings, or 0 if the user named none.
  ArrowField(const ArrowSchema& schema, char decimal);

  /// The column without rows. A type that cannot be read gives it a `problem`.
  Table::Column heading;
  bool is_verbatim = false;

  /// Throws DataError, which names the column, if the array does not suit the type or is too short.
  Table::Column read(const ArrowArray& array, std::size_t first, std::size_t rows) const;

 private:
  Reader reader_;
};

}  // namespace mixden::detail

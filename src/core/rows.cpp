#include "mixden/rows.hpp"

#include "core/buffer.hpp"
#include "core/fail.hpp"

namespace mixden {

std::size_t Rows::whole_rows(std::size_t values, int width) {
  detail::require(width > 0, "the width of a row", width, "positive");
  if (values % width != 0) detail::fail<ShapeError>("{} values do not make whole rows of {}", values, width);
  return values / width;
}

Rows Rows::subrows(std::size_t first, std::size_t count) const {
  if (first > rows_ || count > rows_ - first) {
    detail::fail<ShapeError>("cannot take {} rows from row {} of a table with {}", count, first, rows_);
  }
  Rows part = *this;
  part.rows_ = count;
  part.data_ = static_cast<const std::byte*>(data_) +
               static_cast<std::ptrdiff_t>(first * detail::bytes_of(dtype_)) * row_stride_;
  return part;
}

}  // namespace mixden

#pragma once

#include <algorithm>
#include <cstddef>

// The limits of a table, which docs/tables.md states, and the size of its blocks.
namespace mixden::detail {

inline constexpr std::size_t max_field_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t max_record_bytes = std::size_t{1} << 25U;
inline constexpr std::size_t max_columns = 100'000;
inline constexpr std::size_t max_categories = 100'000;
inline constexpr std::size_t max_classes = 1000;

/// A block of rows ends once it has so many cells or bytes of text.
inline constexpr std::size_t block_cells = std::size_t{1} << 18U;
inline constexpr std::size_t block_bytes = std::size_t{1} << 23U;

inline std::size_t block_rows_for(std::size_t columns) {
  return std::max<std::size_t>(16, block_cells / std::max<std::size_t>(1, columns));
}

}  // namespace mixden::detail

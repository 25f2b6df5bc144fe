#pragma once

#include <cstdint>

#include "core/hash.hpp"
#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// Uniform noise for one element of the row that has this key.
template <class T>
constexpr T noise_at(std::uint64_t row_key, std::uint32_t element) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return unit_interval(mix(row_key, element));
  } else {
    // Vectors multiply 32 bits well and 64 badly. The rounds are Wellons's "triple32", keyed twice.
    std::uint32_t x = static_cast<std::uint32_t>(row_key) + element * 0x9E3779B9U;
    x = (x ^ (x >> 17U)) * 0xED5AD4BBU + static_cast<std::uint32_t>(row_key >> 32U);
    x = (x ^ (x >> 11U)) * 0xAC4C1B51U;
    x = (x ^ (x >> 15U)) * 0x31848BABU;
    return (static_cast<float>(static_cast<std::int32_t>((x ^ (x >> 14U)) >> 9U)) + 0.5F) * 0x1p-23F;
  }
}

/// Kernels that fill the outputs of one item from outside the tile.
struct Sources {
  /// Line c gets element c of each of the rows, which are contiguous. The list is padded to `tile_rows` valid rows.
  void (*rows)(const Lines& lines, const void* const* rows);
  /// Line c gets `noise_at(keys[r], c)`.
  void (*noise)(const Lines& lines, const std::uint64_t* keys);
};

const Sources& sources(DType dtype);

}  // namespace mixden::detail

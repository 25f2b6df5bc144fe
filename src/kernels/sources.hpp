#pragma once

#include <array>
#include <cstdint>

#include "core/hash.hpp"
#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

inline constexpr std::uint32_t noise_stride = 0x9E3779B9U;
inline constexpr std::array<std::uint32_t, 3> noise_factors{0xED5AD4BBU, 0xAC4C1B51U, 0x31848BABU};

/// Uniform noise for one element of the row that has this key.
template <class T>
constexpr T noise_at(std::uint64_t row_key, std::uint32_t element) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return unit_interval(mix(row_key, element));
  } else {
    // SIMD multiplies of 32 bits are quick, and those of 64 slow. The rounds are Wellons's "triple32", keyed twice.
    std::uint32_t x = static_cast<std::uint32_t>(row_key) + element * noise_stride;
    x = (x ^ (x >> 17U)) * noise_factors[0] + static_cast<std::uint32_t>(row_key >> 32U);
    x = (x ^ (x >> 11U)) * noise_factors[1];
    x = (x ^ (x >> 15U)) * noise_factors[2];
    return (static_cast<float>(static_cast<std::int32_t>((x ^ (x >> 14U)) >> 9U)) + 0.5F) * 0x1p-23F;
  }
}

/// Kernels that fill the outputs of one item from outside the tile.
struct Sources {
  /// Line c gets element c of each row. `rows` holds `tile_rows` addresses of contiguous rows, which must all be
  /// readable, also those past `lines.rows`.
  void (*rows)(const Lines& lines, const void* const* rows);
  /// Row r of line c gets `noise_at(keys[r], c)`. There are `tile_rows` keys.
  void (*noise)(const Lines& lines, const std::uint64_t* keys);
};

const Sources& sources(DType dtype);

}  // namespace mixden::detail

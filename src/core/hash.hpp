#pragma once

#include <cstdint>
#include <string_view>

namespace mixden::detail {

/// SplitMix64's output function (Steele, Lea and Flood, 2014): a bijection that passes BigCrush on a counter.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBULL;
  return x ^ (x >> 31U);
}

/// Number `counter` of the stream `key`. The result also serves as the key of a sub-stream.
constexpr std::uint64_t mix(std::uint64_t key, std::uint64_t counter) {
  return scramble(key + (counter + 1) * 0x9E3779B97F4A7C15ULL);
}

constexpr std::uint64_t mix(std::uint64_t key, std::string_view text) {
  for (const char c : text) key = mix(key, static_cast<unsigned char>(c));
  return key;
}

/// Maps random bits to the open interval (0, 1), symmetrically and without rounding.
constexpr double unit_interval(std::uint64_t bits) {
  return (static_cast<double>(static_cast<std::int64_t>(bits >> 12U)) + 0.5) * 0x1p-52;
}

}  // namespace mixden::detail

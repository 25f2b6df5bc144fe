#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace mixden::detail {

/// XXH3, 64 bits. It detects accidents, not forgery.
std::uint64_t digest(const void* data, std::size_t bytes, std::uint64_t seed = 0);
inline std::uint64_t digest(std::string_view text) { return digest(text.data(), text.size()); }

/// Sixteen lower-case hexadecimal digits.
std::string to_hex(std::uint64_t value);

}  // namespace mixden::detail

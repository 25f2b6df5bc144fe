#include "core/digest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace mixden::detail {

std::uint64_t digest(const void* data, std::size_t bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(data, bytes, seed);
}

std::string to_hex(std::uint64_t value) { return fmt::format("{:016x}", value); }

}  // namespace mixden::detail

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace mixden::detail {

/// A random order of 0 to `size` − 1 that depends on the key alone. A long one is computed, not stored, so that
/// memory does not grow with the rows.
class Permutation {
 public:
  /// The identity.
  Permutation() = default;
  Permutation(std::size_t size, std::uint64_t key);

  std::size_t operator[](std::size_t index) const {
    if (mask_ == 0) return table_.empty() ? index : table_[index];
    // Each round is a bijection of the numbers up to the mask. Repeating until the result is in range (cycle walking)
    // gives a bijection of the range.
    std::uint64_t x = index;
    do {
      for (const std::uint64_t key : keys_) {
        x = (x * (key | 1U) + (key >> 32U)) & mask_;
        x ^= x >> shift_;
      }
    } while (x >= size_);
    return x;
  }

 private:
  std::vector<std::uint32_t> table_;
  std::size_t size_ = 0;
  std::uint64_t mask_ = 0;
  unsigned shift_ = 0;
  std::array<std::uint64_t, 4> keys_{};
};

}  // namespace mixden::detail

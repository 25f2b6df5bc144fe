#include "data/permutation.hpp"

#include <bit>
#include <numeric>

#include "mixden/random.hpp"

namespace mixden::detail {

Permutation::Permutation(std::size_t size, std::uint64_t key) : size_(size) {
  // A short order is shuffled and stored, since over few bits the rounds of `operator[]` reach too few orders.
  constexpr std::size_t longest_table = 1U << 14U;
  Generator generator{key};
  if (size <= longest_table) {
    table_.resize(size);
    std::iota(table_.begin(), table_.end(), 0);
    for (std::size_t left = size; left > 1; --left) std::swap(table_[left - 1], table_[generator.below(left)]);
    return;
  }
  mask_ = std::bit_ceil(size) - 1;
  shift_ = std::bit_width(mask_) / 2;
  for (std::uint64_t& each : keys_) each = generator.next();
}

}  // namespace mixden::detail

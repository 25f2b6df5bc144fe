#include "data/permutation.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "mixden/testing/matchers.hpp"

namespace mixden::detail {
namespace {

TEST(Permutation, TakesEveryRowOnceWhetherStoredOrComputed) {
  for (const std::size_t size : {1, 1000, 16'384, 16'385, 32'768, 100'003}) {
    const Permutation order(size, 7);
    std::vector<int> visits(size);
    for (std::size_t index = 0; index < size; ++index) ++visits.at(order[index]);
    EXPECT_EQ(std::ranges::count(visits, 1), size);
  }
}

TEST(Permutation, ALongOneScattersNeighbours) {
  constexpr std::size_t size = 50'000;
  constexpr std::size_t bins = 10;
  std::vector<int> pairs(bins * bins);
  for (std::uint64_t key = 0; key < 20'000; ++key) {
    const Permutation order(size, key);
    ++pairs[order[key] * bins / size * bins + order[key + 1] * bins / size];
  }
  EXPECT_THAT(pairs, testing::HasProportions(std::vector(bins * bins, 1.0 / (bins * bins))));
}

}  // namespace
}  // namespace mixden::detail

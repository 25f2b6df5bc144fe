#include "kernels/sources.hpp"
#include "kernels/items.hpp"
#include "mixden/testing/checks.hpp"

namespace mixden::detail {
namespace {

TEST(Sources, TurnRowsIntoLinesWithoutReadingPastThem) {
  on_every_target([](DType dtype, double) {
    for (const int rows : row_counts) {
      for (const int width : {1, 3, 4, 7, 20}) {
        const Buffer table = noise(dtype, static_cast<std::size_t>(rows) * width, 3);
        // Each row has an allocation of its own, whose end the sanitizer watches.
        std::vector<std::vector<std::byte>> copies;
        std::vector<const void*> starts;
        for (int r = 0; r < tile_rows; ++r) {
          const auto* first = static_cast<const std::byte*>(table.data()) + r % rows * width * bytes_of(dtype);
          starts.push_back(copies.emplace_back(first, first + width * bytes_of(dtype)).data());
        }
        const Item item(dtype, 0, width, rows);
        sources(dtype).rows(item.lines, starts.data());
        for (int at = 0; at < rows * width; ++at) ASSERT_EQ(item(at % width, at / width), table[at]) << at;
      }
    }
  });
}

TEST(Sources, GiveTheSameNoiseOnEveryInstructionSet) {
  std::array<std::uint64_t, tile_rows> keys{};
  for (int r = 0; r < tile_rows; ++r) keys[r] = mix(1, r);
  on_every_target([&](DType dtype, double) {
    const Item item(dtype, 0, 3, 37);
    sources(dtype).noise(item.lines, keys.data());
    for (int at = 0; at < 3 * 37; ++at) {
      const int r = at / 3;
      ASSERT_EQ(item(at % 3, r),
                dtype == float32 ? noise_at<float>(keys[r], at % 3) : noise_at<double>(keys[r], at % 3));
    }
  });
}

TEST(Sources, NoiseIsUniformAndIndependentWithinARow) {
  constexpr int bins = 32;
  const Values even(bins * bins, 1.0 / (bins * bins));
  // The leading bits and the trailing ones, of neighbours and of distant elements.
  for (const double zoom : {1.0, 262144.0}) {
    for (const int gap : {1, 2, 64, 4096}) {
      Values counts(bins * bins);
      for (int row = 0; row < 200'000; ++row) {
        const auto bin = [&](int element) {
          return static_cast<int>(noise_at<float>(mix(7, row), element) * zoom * bins) % bins;
        };
        ++counts[bin(row % 5) * bins + bin(row % 5 + gap)];
      }
      EXPECT_EQ(testing::check_counts(counts, even).failures, std::vector<std::string>{}) << gap << " apart";
    }
  }
}

}  // namespace
}  // namespace mixden::detail

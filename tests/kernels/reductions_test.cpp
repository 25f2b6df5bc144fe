#include "kernels/reductions.hpp"
#include "kernels/items.hpp"
#include "kernels/map.hpp"

namespace mixden::detail {
namespace {

TEST(Reductions, CombineLinesAndKeepNan) {
  on_every_target([](DType dtype, double epsilon) {
    for (const int rows : row_counts) {
      for (const int width : {1, 2, 7}) {
        Item item(dtype, width, 1, rows);
        item.set(width / 2, rows / 2, rows % 2 == 0 ? NAN : -INFINITY);
        for (const Map map : {Map::add, Map::maximum}) {
          (map == Map::add ? reductions(dtype).sum : reductions(dtype).max)(item.lines);
          for (int r = 0; r < rows; ++r) {
            double expected = item(0, r);
            for (int k = 1; k < width; ++k) expected = evaluate(map, expected, item(k, r), 0);
            ASSERT_TRUE(all_near({item(width, r)}, {expected}, 8 * epsilon));
          }
        }
      }
    }
  });
}

TEST(Reductions, IgnoreWhatLiesPastTheEnd) {
  on_every_target([](DType dtype, double epsilon) {
    const Reductions& kernels = reductions(dtype);
    for (const std::size_t count : {1, 3, 16, 17, 63, 64, 65, 203}) {
      Buffer x = noise(dtype, count + 1, count);
      x.set(count, NAN);
      double sum = 0;
      double squares = 0;
      for (std::size_t i = 0; i < count; ++i) {
        sum += x[i];
        squares += x[i] * x[i];
      }
      Buffer total(dtype, 1);
      total.set(0, 2);
      void* line = x.data();
      kernels.sum_rows({&line, 1, 1, 0, count}, total.data());
      EXPECT_TRUE(all_near({total[0], kernels.total(line, count), kernels.total_of_squares(line, count)},
                           {sum + 2, sum, squares}, 32 * epsilon));
      EXPECT_TRUE(kernels.all_finite(line, count));
      EXPECT_FALSE(kernels.all_finite(line, count + 1));
      x.set(count / 2, -INFINITY);
      EXPECT_FALSE(kernels.all_finite(line, count));
    }
  });
}

TEST(Reductions, SpreadAndConvert) {
  on_every_target([](DType dtype, double) {
    for (const int rows : row_counts) {
      Item item(dtype, 0, 1, rows);
      const Buffer value = noise(dtype, 1, 5);
      reductions(dtype).spread(item.lines, value.data());
      for (int r = 0; r < rows; ++r) ASSERT_EQ(item(0, r), value[0]);
      Buffer other = noise(dtype == float32 ? float64 : float32, rows, 6);
      const std::array table{other.data(), item.lines.table[0]};
      reductions(dtype).convert({table.data(), 1, 1, 1, item.lines.rows});
      for (int r = 0; r < rows; ++r) ASSERT_EQ(item(0, r), rounded(dtype, other[r]));
    }
  });
}

}  // namespace
}  // namespace mixden::detail

#include "kernels/curves.hpp"
#include "kernels/items.hpp"

namespace mixden::detail {
namespace {

TEST(Curves, InterpolateAndHandTheGradientToBothKnots) {
  on_every_target([](DType dtype, double) {
    Buffer knots(dtype, 3);
    Buffer values(dtype, 12);
    for (int k = 0; k < 3; ++k) knots.set(k, std::array{-1, 1, 5}[k]);
    for (int k = 0; k < 12; ++k) values.set(k, k * k);
    // A number, and the weight that it gives each knot.
    const std::vector<Values> cases{
        {-7, 1, 0, 0}, {-0.5, 0.75, 0.25, 0}, {1, 0, 1, 0}, {4, 0, 0.25, 0.75}, {INFINITY, 0, 0, 1}};
    for (const int rows : row_counts) {
      Item item(dtype, 1, 6, rows);
      for (int r = 0; r < rows; ++r) item.set(0, r, cases[(r + rows) % 5][0]);
      void* const* table = item.lines.table;
      curve_kernels(dtype).locate({table, 1, 1, 2, item.lines.rows}, knots.data(), 3);
      curve_kernels(dtype).interpolate({table + 1, 1, 2, 4, item.lines.rows}, values.data(), 3);
      Values expected(12);
      for (int at = 0; at < 4 * rows; ++at) {
        const Values& own = cases[(at / 4 + rows) % 5];
        const double value = own[1] * values[at % 4] + own[2] * values[4 + at % 4] + own[3] * values[8 + at % 4];
        ASSERT_EQ(item(3 + at % 4, at / 4), value);
        for (int knot = 0; knot < 3; ++knot) expected[4 * knot + at % 4] += own[1 + knot] * value;
      }
      Buffer totals(dtype, 12);
      curve_kernels(dtype).distribute({table + 1, 1, 6, 0, item.lines.rows}, totals.data(), 3);
      ASSERT_EQ(values_of(totals), expected);
    }
  });
}

}  // namespace
}  // namespace mixden::detail

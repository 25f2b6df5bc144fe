#include <cmath>

#include "graph/gradient.hpp"
#include "graph/simplify.hpp"
#include "mixden/operations.hpp"
#include "runtime/program.hpp"
#include "support/checks.hpp"

namespace mixden::detail {
namespace {

using test::throws;
using Values = std::vector<double>;

Tensor table_values() { return Tensor::shared({4, 2}, {1, 2, 3, 4, 5, 6, 7, 8}); }

TEST(Take, GivesTheRowsThatEachRowOfDataNames) {
  const Tensor indices = Tensor::per_row(Rows(Values{3, 0, 1, 1}, 2));
  for (const DType dtype : {float32, float64}) {
    const Parameter table(table_values(), dtype);
    EXPECT_EQ(take(table, indices).shape(), (Shape{2, 2}));
    EXPECT_EQ(take(table, indices).values(), (Values{7, 8, 1, 2, 3, 4, 3, 4}));
    EXPECT_EQ(compute({take(table, defer(indices))})[0].values(), (Values{7, 8, 1, 2, 3, 4, 3, 4}));
    EXPECT_EQ(compute({take(table, defer(Tensor::per_row(Values{2})))})[0].values(), (Values{5, 6}));
  }
}

TEST(Take, TheGradientAddsUpAllLookupsAndOtherUses) {
  const Parameter table(table_values(), float64);
  const Tensor indices = defer(Tensor::per_row(Rows(Values{3, 0, 3, 3}, 2)));
  const auto gradient = [&](const Tensor& y) {
    return compute(gradients(sum_rows(simplify({with_rows(sum_all(y))}, {})[0]), {table}))[0].values();
  };
  const Tensor twice = sum_all(take(table, indices) * Tensor{1, 10}) + sum_all(take(table, indices[1] / 3));
  EXPECT_EQ(gradient(twice), (Values{2, 11, 1, 1, 0, 0, 3, 30}));
  EXPECT_EQ(gradient(twice + table[2][0]), (Values{2, 11, 1, 1, 2, 0, 3, 30}));
  EXPECT_EQ(gradient(take(3.0 * table, Tensor{1, 1})), (Values{0, 0, 6, 6, 0, 0, 0, 0}));
}

TEST(Take, AnIndexThatNamesNoRowIsAnError) {
  for (const double index : {4.0, -1.0, 0.5, std::nan("")}) {
    const Tensor rows = Tensor::per_row(Values{0, index});
    EXPECT_TRUE(throws<DataError>([&] { take(table_values(), rows); }, {"take", "from 0 to 3"}));
    EXPECT_TRUE(throws<DataError>([&] { compute({take(table_values(), defer(rows))}); }, {"take", "from 0 to 3"}));
  }
  EXPECT_TRUE(throws<ShapeError>([&] { take(Input({4, 2}), Input(1)); }, {"must be shared"}));
}

TEST(Matmul, MultipliesEachMatrixOfABatchByItsOwn) {
  const Tensor a = Tensor::shared({2, 1, 2}, {1, 2, 3, 4});
  const Values b{1, 0, 2, 1, 0, 1, 1, 5};
  const Values expected{5, 2, 4, 23};
  EXPECT_EQ(matmul(a, Tensor::shared({2, 2, 2}, b)).values(), expected);
  EXPECT_EQ(compute({matmul(a, defer(Tensor::per_row(Rows(b, 8), {2, 2, 2})))})[0].values(), expected);
}

}  // namespace
}  // namespace mixden::detail

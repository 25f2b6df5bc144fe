#include "graph/operations/interpolate.hpp"

#include <cmath>

#include "graph/node.hpp"
#include "runtime/program.hpp"
#include "support/checks.hpp"

namespace mixden::detail {
namespace {

using Values = std::vector<double>;

Tensor values() { return Tensor::shared({1, 3, 4}, {0, 1, 2, 3, 4, 1, 0, -3, 99, 99, 99, 99}); }

TEST(Interpolate, IsStraightBetweenKnotsAndLevelBeyondThem) {
  const Tensor knots = Tensor::shared({1, 3}, {2, 6, 6});
  const Tensor x = Tensor::per_row(Rows(Values{-5, 3, 6, 70}));
  const Values expected{0, 1, 2, 3, 1, 1, 1.5, 1.5, 4, 1, 0, -3, 4, 1, 0, -3};
  EXPECT_EQ(interpolate(x, knots, values()).values(), expected);
  for (const bool fusion : {true, false})
    EXPECT_EQ(compute({interpolate(defer(x), knots, values())}, {}, {.fusion = fusion})[0].values(), expected);
}

TEST(Interpolate, RefusesKnotsThatDoNotAscend) {
  for (const Values& knots : {Values{1, 3, 2}, {1, 1, 2}, {1, 1, 1}, {0, 1, INFINITY}, {0, NAN, 1}}) {
    EXPECT_TRUE(test::throws<ShapeError>([&] { interpolate(Tensor{1.0}, Tensor::shared({1, 3}, knots), values()); },
                                         {"knots"}));
  }
}

}  // namespace
}  // namespace mixden::detail

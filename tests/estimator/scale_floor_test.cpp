#include "mixden/mixden.hpp"
#include "support/checks.hpp"

namespace mixden::test {
namespace {

TEST(ScaleFloor, WarnsOfTiesInAFamilyWithoutAScale) {
  Generator generator;
  const std::vector<double> x = Uniform(-1.0, 1.0).sample(generator, 1000).values();
  std::vector<double> y = Gamma(3.0, 1.0).sample(generator, 1000).values();
  const auto warnings = [&] {
    Estimator estimator({.targets = {"y"}, .family = "gamma", .hidden = {16}, .ensemble = 1});
    estimator.fit(Table({{"x", x}, {"y", y}}));
    return estimator.warnings();
  };
  EXPECT_TRUE(warnings().empty());
  for (std::size_t row = 0; row < y.size(); row += 2) y[row] = 2.5;
  const std::vector<std::string> tied = warnings();
  ASSERT_EQ(tied.size(), 1);
  EXPECT_TRUE(contains(tied[0], {"scale floor", "50% of the values"}));
}

}  // namespace
}  // namespace mixden::test

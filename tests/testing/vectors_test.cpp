#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "mixden/combinators.hpp"
#include "mixden/testing/matchers.hpp"
#include "support/checks.hpp"

namespace mixden::testing {
namespace {

using ::testing::Not;

/// Its coordinates are standard normal whatever the correlation is.
Distribution pair(double correlation) {
  return MultivariateNormalTriL({0, 0},
                                Tensor::shared({2, 2}, {1, 0, correlation, std::sqrt(1 - correlation * correlation)}));
}

TEST(Vectors, AWrongDependenceIsFoundThoughEachCoordinateIsRight) {
  Generator generator;
  const Tensor draws = pair(0.7).sample(generator, 2000);
  EXPECT_THAT(draws, IsJointlyDistributedLike(pair(0.7).sample(generator, 1500)));
  EXPECT_THAT(draws, Not(IsJointlyDistributedLike(pair(0).sample(generator, 1500))));
  EXPECT_THAT(draws, JointlyFollows(pair(0.7)));
  EXPECT_TRUE(test::contains(to_string(check_calibration(draws, pair(0.9))), {"the ranks of the density"}));
  EXPECT_TRUE(test::throws([&] { check_vectors(draws, std::vector<double>(30)); }, {"2 and 1 column(s)"}));
}

TEST(Vectors, FalseAlarmsAreNoMoreFrequentThanStated) {
  constexpr std::size_t trials = 600;
  constexpr std::size_t rows = 60;
  constexpr double rate = 0.1;
  Generator generator;
  // The count makes ties.
  const Blockwise source({pair(0.5), Poisson(2.0)});
  const Rows all(source.sample(generator, 2 * trials * rows));
  int two_samples = 0;
  int calibration = 0;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const Rows own = all.subrows(2 * trial * rows, rows);
    two_samples += !check_vectors(own, all.subrows((2 * trial + 1) * rows, rows - 7), rate).passed();
    calibration += !check_calibration(own, source, rate).passed();
  }
  for (const int count : {two_samples, calibration}) {
    fmt::print("{} of {} at the rate {}\n", count, trials, rate);
    EXPECT_LT(count, trials * rate + 3 * std::sqrt(trials * rate * (1 - rate)));
    EXPECT_GT(count, trials * rate / 4);
  }
}

}  // namespace
}  // namespace mixden::testing

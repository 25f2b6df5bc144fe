// Queries of dependent coordinates, against joints whose marginals are known.
#include <cmath>
#include <numbers>

#include "mixden/combinators.hpp"
#include "mixden/operations.hpp"
#include "mixden/testing/checks.hpp"
#include "support/checks.hpp"

namespace mixden {
namespace {

using test::all_near;
using test::throws;
using Values = std::vector<double>;

/// Four standard errors of a share of 1024 draws.
double allowed(double probability) { return 4 * std::sqrt(probability * (1 - probability) / 1024); }

/// The second coordinate is normal about `centre`, with a deviation of 5.
Distribution chain(const Tensor& centre) {
  return JointSequential({Normal(centre, 3.0), [](const auto& earlier) { return Normal(earlier[0], 4.0); }});
}

TEST(FromDraws, AMarginalIsNearTheTrueOneAndSaysHowItWasMade) {
  const Distribution joint = chain(1.0);
  EXPECT_TRUE(is_answered_from_draws(joint));
  EXPECT_FALSE(is_answered_from_draws(MultivariateNormalDiag({0, 0}, {1, 1})));
  EXPECT_EQ(joint.marginal(0).kind(), "normal");
  const Distribution second = joint.marginal(1);
  EXPECT_EQ(second.kind(), "sampled");
  for (const double level : {0.025, 0.3, 0.5, 0.95}) {
    const double place = (joint.quantile(level).at(0, 1) - 1) / 5;
    EXPECT_NEAR(0.5 * std::erfc(-place / std::numbers::sqrt2), level, allowed(level));
  }
  ASSERT_TRUE(second.mean().is_monte_carlo() && second.stddev().is_monte_carlo());
  EXPECT_NEAR(second.mean().item(), 1, 4 * second.mean().standard_error.item());
  EXPECT_NEAR(second.mean().standard_error.item(), 5.0 / 32, 0.02);
  // At its centre a normal's CRPS is (√2 − 1) / √π deviations, and the estimate's error is about 0.04.
  EXPECT_NEAR(joint.crps({1, 1}).at(0, 1), 5 * (std::numbers::sqrt2 - 1) * std::numbers::inv_sqrtpi, 0.16);
  EXPECT_TRUE(std::isfinite(second.log_prob(1000.0).item()));
  EXPECT_TRUE(throws([&] { to_json(second); }, {"from draws"}));
}

TEST(FromDraws, AnAnswerDoesNotDependOnTheOtherRows) {
  const Values among = chain(Tensor::per_row(Values{5, -2, 7}, {})).quantile(0.9).values();
  EXPECT_EQ(chain(Tensor::per_row(Values{-2}, {})).quantile(0.9).values(), (Values{among[2], among[3]}));
}

TEST(FromDraws, CountsClassesAndMassesKeepTheirKind) {
  const JointSequential joint(
      {Gamma(2.0, 1.0), [](const auto& x) { return Poisson(x[0]); },
       [](const auto& x) { return Hurdle(Bernoulli::from_probs(exp(-x[0])), Gamma(2.0, 1.0)); },
       [](const auto& x) { return Categorical::from_probs(stack({exp(-x[0]), -expm1(-x[0]), 0.0 * x[0]})); }});
  // The count is negative binomial, with P(k) = (k + 1) / 2^(k + 2), and the mean of exp(−x) is ¼.
  const Distribution count = joint.marginal(1);
  EXPECT_NEAR(exp(count.log_prob(2.0)).item(), 3.0 / 16, allowed(3.0 / 16));
  EXPECT_EQ(count.quantile({0, 0.1, 0.6}).values(), (Values{0, 0, 2}));
  EXPECT_EQ(count.log_prob({-1, 0.5}).values(), Values(2, -INFINITY));
  EXPECT_TRUE(std::isfinite(count.log_prob(40.0).item()));
  const Distribution amount = joint.marginal(2);
  EXPECT_NEAR(exp(amount.log_prob(0.0)).item(), 0.25, allowed(0.25));
  EXPECT_EQ(amount.quantile(0.15).item(), 0);
  EXPECT_NEAR(joint.marginal(3).parameter("probs").at(0, 0), 0.25, allowed(0.25));
  EXPECT_TRUE(throws([&] { joint.modes(); }, {"point masses"}));
}

TEST(FromDraws, MassesOffTheWholeNumbersOrBeyondTheClassesStayWhereTheyAre) {
  // Most draws of the second coordinate are 0, and one in ten is ¼.
  const JointSequential joint({Bernoulli::from_probs(0.1), [](const auto& x) { return Deterministic(0.25 * x[0]); },
                               [](const auto& x) {
                                 return Mixture(Categorical::from_probs({0.5, 0.5}),
                                                {Deterministic(7.0 + x[0]), Categorical::from_probs({0.5, 0.5})});
                               }});
  EXPECT_EQ(joint.marginal(1).quantile({0.5, 0.97}).values(), (Values{0, 0.25}));
  EXPECT_NEAR(exp(joint.marginal(1).log_prob(0.25)).item(), 0.1, allowed(0.1));
  EXPECT_NEAR(exp(joint.marginal(2).log_prob(7.0)).item(), 0.45, allowed(0.45));
}

TEST(FromDraws, AModeIsFoundWhereASupportMovesWithAnEarlierCoordinate) {
  // The second coordinate lies between 10x and 10x + 1, and is likeliest in the middle.
  const JointSequential joint({Normal(0.0, 1.0), [](const auto& x) {
                                 return Transformed(Beta(3.0, 3.0), Bijector::affine(10.0 * x[0], 1.0));
                               }});
  const Values mode = joint.modes().locations.values();
  EXPECT_NEAR(mode[0], 0, 1e-3);
  EXPECT_NEAR(mode[1], 0.5, 1e-2);
}

TEST(FromDraws, AnEstimatedMarginalIsAProperDistribution) {
  const JointSequential joint({Gamma(9.0, 1.0), [](const auto& x) { return Poisson(x[0]); },
                               [](const auto& x) { return Hurdle(Bernoulli::from_probs(0.3), Gamma(x[0], 1.0)); },
                               [](const auto& x) { return Normal(x[0], 1.0); }});
  for (const int i : {1, 2, 3}) {
    const Distribution marginal = joint.marginal(i);
    Generator generator;
    EXPECT_EQ(to_string(testing::check_samples(marginal.sample(generator, 5000).values(), marginal)), "");
    // The CRPS is the integral of the squared gap between the cdf and a step, here by the midpoint rule.
    Values grid(6000);
    for (std::size_t k = 0; k < grid.size(); ++k) grid[k] = -10 + (static_cast<double>(k) + 0.5) / 100;
    const Values cdf = marginal.cdf(grid).values();
    double integral = 0;
    for (std::size_t k = 0; k < grid.size(); ++k) integral += std::pow(cdf[k] - (grid[k] > 7 ? 1 : 0), 2) / 100;
    EXPECT_NEAR(marginal.crps(7.0).item(), integral, 1e-4) << i;
  }
}

TEST(FromDraws, ModesAreFoundOnACurvedRidge) {
  const Distribution peaks = MixtureSameFamily(Categorical::from_probs({0.6, 0.4}), Normal({-3, 3}, 0.5));
  const JointSequential banana({peaks, [](const auto& earlier) { return Normal(square(earlier[0]), 0.1); }});
  EXPECT_TRUE(all_near(banana.modes(3).locations.values(), {-3, 9, 3, 9, NAN, NAN}, 1e-4));
}

TEST(Bounded, TruncatesEachCoordinateGivenThoseBeforeIt) {
  const MultivariateNormalTriL base({0, 0}, Tensor::shared({2, 2}, {1, 0, 0.6, 0.8}));
  const Bounded box(base, {0, -INFINITY}, {INFINITY, 0.6});
  // At (1, 0.6), on a bound, each coordinate has half of its normal, and the second is at its centre.
  EXPECT_NEAR(box.log_prob({1, 0.6}).item(), std::log(4 / (2 * std::numbers::pi * 0.8)) - 0.5, 1e-14);
  EXPECT_EQ(box.log_prob({-1e-12, 0}).item(), -INFINITY);
  EXPECT_EQ(box.quantile(0.0).values(), (Values{0, -INFINITY}));
  EXPECT_EQ(box.quantile(1.0).values(), (Values{INFINITY, 0.6}));
  EXPECT_TRUE(throws([&] { Bounded(base, 1.0, 1.0); }, {"high - low"}));
  EXPECT_TRUE(throws([&] { Bounded(base, {0, 0, 0}, 1.0); }, {"[3]", "[2]"}));
  EXPECT_TRUE(throws([] { Bounded(chain(0.0), 0.0, 1.0); }, {"cannot be bounded as a whole"}));
}

TEST(Bounded, HasItsModeOnTheBoundThatCutsOffThePeak) {
  const Bounded box(MultivariateNormalTriL({0.25, 3}, Tensor::shared({2, 2}, {0.5, 0, 0, 1})), -1.0, 1.0);
  EXPECT_TRUE(all_near(box.modes(2).locations.values(), {0.25, 1, NAN, NAN}, 1e-4));
  const Bounded diagonal(MultivariateNormalDiag({0.25, 3}, {0.5, 1}), -1.0, 1.0);
  EXPECT_TRUE(all_near(diagonal.modes().locations.values(), {0.25, 1}, 1e-9));
}

}  // namespace
}  // namespace mixden

// Queries that pass through combinators, against closed forms.
#include <cmath>

#include "mixden/mixden.hpp"
#include "support/checks.hpp"

namespace mixden::test {
namespace {

const Categorical quarter = Categorical::from_probs({0.25, 0.75});

TEST(Nesting, DivergencesOfClassesAndBlocksAreExact) {
  const double coins = 0.25 * std::log(0.5) + 0.75 * std::log(1.5);
  const Categorical fair = Categorical::from_logits({3, 3});
  const Estimate blocks = kl_divergence(Blockwise({quarter, Normal(1.0, 1.0)}), Blockwise({fair, Normal(0.0, 1.0)}));
  EXPECT_FALSE(blocks.is_monte_carlo());
  EXPECT_TRUE(all_near({kl_divergence(Bernoulli::from_probs(0.25), Bernoulli::from_logits(0.0)).item(),
                        kl_divergence(quarter, fair).item(), blocks.item()},
                       {coins, coins, coins + 0.5}, 1e-12));
}

TEST(Nesting, AMixtureOfCopiesDoesNotDivergeFromItsComponent) {
  for (const Distribution& one : std::vector<Distribution>{Normal(0.0, 1.0), Normal(300.0, 0.1), Gamma(2.0, 3.0)}) {
    EXPECT_NEAR(kl_divergence(Mixture(quarter, {one, one}), one).item(), 0, 1e-12);
    EXPECT_NEAR(kl_divergence(one, Mixture(quarter, {one, one})).item(), 0, 1e-12);
  }
}

TEST(Nesting, WrappersKeepAMixturesAnswers) {
  const MixtureSameFamily mixture(quarter, Normal({-1, 1}, 1.0));
  EXPECT_TRUE(all_near(Affine(mixture, 10.0, 2.0).responsibilities(10.0).values(), {0.25, 0.75}, 1e-12));
  EXPECT_TRUE(all_near(Blockwise(mixture).responsibilities(Tensor{0.0}).values(), {0.25, 0.75}, 1e-12));
  const Independent same(mixture, 0);
  EXPECT_TRUE(all_near(same.responsibilities(0.0).values(), {0.25, 0.75}, 1e-12));
  EXPECT_NEAR(same.cdf(same.quantile(0.3)).item(), 0.3, 1e-12);
}

TEST(Nesting, AMixtureWhoseComponentsAgreeOnACoordinateHasThatMarginal) {
  const MixtureSameFamily mixture(quarter, Blockwise::batched({Normal({-1, 1}, 1.0), Exponential(2.0)}));
  EXPECT_NEAR(mixture.marginal(1).log_prob(1.0).item(), std::log(2) - 2, 1e-12);
  EXPECT_NEAR(mixture.conditional({0}, {0.5}).mean().item(), 0.5, 1e-12);
}

TEST(Nesting, TransformedVectorsHaveMarginalsAndModes) {
  const Transformed positive(Independent(Normal({0, 1, 2}, 1.0)), Bijector::exp());
  EXPECT_TRUE(all_near(positive.marginal_of({0, 2}).quantile(0.5).values(), {1, std::exp(2)}, 1e-10));
  EXPECT_TRUE(all_near(positive.modes().locations.values(), {std::exp(-1), 1, std::exp(1)}, 1e-6));
}

TEST(Nesting, TheJsonFormMovesTheBoundsOfATruncation) {
  const Distribution moved =
      distribution_from_json(to_json(Affine(Truncated(Normal(0.0, 1.0), -1.0, 1.0), 10.0, 2.0))[0]);
  EXPECT_TRUE(all_near(moved.quantile({0, 0.5, 1}).values(), {8, 10, 12}, 1e-10));
}

TEST(Nesting, EstimatesAndBatchedDrawsOfADependentJoint) {
  const JointSequential chain({Normal(0.0, 3.0), [](const auto& earlier) { return Normal(earlier[0], 4.0); }});
  const Estimate stddev = chain.stddev();
  EXPECT_NEAR(stddev.at(0, 1), 5, 5 * stddev.standard_error.at(0, 1));
  EXPECT_LT(stddev.standard_error.at(0, 1), 0.1);
  Generator generator{1};
  const Tensor draws =
      Mixture(Categorical::from_logits(Tensor::shared({2, 1}, {0, 0})), {chain}).sample(generator, 4000);
  // The two members of the batch are drawn apart.
  EXPECT_NEAR(Scaling::of(draws[0][1] - draws[1][1]).stddev[0], std::sqrt(50), 0.4);
}

TEST(Nesting, IndependentMatricesHaveABlockCovariance) {
  const Independent pairs(
      MultivariateNormalTriL(Tensor::shared({2, 2}, {0, 0, 0, 0}), Tensor::shared({2, 2}, {1, 0, 2, 1})));
  EXPECT_TRUE(all_near(pairs.covariance().values(), {1, 2, 0, 0, 2, 5, 0, 0, 0, 0, 1, 2, 0, 0, 2, 5}, 1e-12));
}

TEST(Nesting, TheCrpsOfMassesThatAreNotWholeNumbers) {
  // E|Y − 1| − ½ E|Y − Y′| for 0 or 2.5.
  EXPECT_NEAR(Affine(quarter, 0.0, 2.5).crps(1.0).item(), 0.25 + 0.75 * 1.5 - 0.25 * 0.75 * 2.5, 1e-12);
  EXPECT_NEAR(Mixture(quarter, {Deterministic(0.0), Deterministic(2.5)}).crps(1.0).item(), 0.90625, 1e-12);
}

TEST(Nesting, AFamilyOfOnesOwnMayRearrangeAndMultiplyItsParameters) {
  const CustomFamily whitened{.name = "whitened",
                              .log_prob =
                                  [](const Tensor& y, const auto& p) {
                                    const Tensor z = matmul(gather(y, {1, 0}), reshape(p[0], {2, 2}));
                                    return -sum(square(concatenate({z, slice(y, 0, 1)})));
                                  },
                              .event_shape = {2},
                              .parameter_ranks = {1}};
  // (2, 1) · [[1, 2], [3, 4]] = (5, 8).
  EXPECT_EQ(Custom(whitened, {Tensor{1, 2, 3, 4}}).log_prob({1, 2}).item(), -(25 + 64 + 1));
}

}  // namespace
}  // namespace mixden::test

#include <cmath>

#include "distributions/impl.hpp"
#include "mixden/mixden.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace mixden {
namespace {

using test::all_near;
using test::moments;
using Values = std::vector<double>;

constexpr Temperature quarter{.spread = 0.25};

TEST(Temperature, ScalesTheVarianceAndKeepsTheCentre) {
  EXPECT_TRUE(all_near(moments(Gamma(3.0, 2.0).tempered(quarter)), {1.5, 0.75 / 4}, 1e-14));
  EXPECT_TRUE(all_near(moments(StudentT(4.0, 1.0, 3.0).tempered(quarter)), {1, 18.0 / 4}, 1e-14));
  // The variances are m (1 − m) / (alpha + beta + 1), and m + m² / dispersion.
  EXPECT_TRUE(all_near(moments(Beta(2.0, 6.0).tempered(quarter)), {0.25, 0.1875 / 33}, 1e-14));
  EXPECT_TRUE(all_near(moments(Dirichlet({2, 5, 1}).tempered(quarter).marginal(0)), {0.25, 0.1875 / 33}, 1e-14));
  EXPECT_TRUE(all_near(moments(NegativeBinomial(6.0, 3.0).tempered(quarter)), {6, 6 + 12.0 / 4}, 1e-14));
  // Here it is the logarithm that narrows.
  EXPECT_NEAR(Weibull(1.5, 2.0).tempered(quarter).log_survival(4.0).item(), -8, 1e-13);
  EXPECT_NEAR(LogNormal(1.0, 2.0).tempered(quarter).mean().item(), std::exp(1.5), 1e-13);
  EXPECT_EQ(VonMises(1.0, 2.0).tempered(quarter).parameter("concentration").item(), 8);
  EXPECT_NEAR(Bernoulli::from_probs(0.75).tempered(quarter).mean().item(), 0.9, 1e-14);
}

TEST(Temperature, ScalesEveryFormOfCovariance) {
  const Tensor factor = Tensor::shared({2, 2}, {2, 0, 2, 4});
  EXPECT_EQ(MultivariateNormalTriL({0, 1}, factor).tempered(quarter).covariance().values(), (Values{1, 1, 1, 5}));
  EXPECT_EQ(MultivariateStudentT(4.0, {0, 1}, factor).tempered(quarter).covariance().values(), (Values{2, 2, 2, 10}));
  EXPECT_EQ(MultivariateNormalDiag({0, 1}, {2, 4}).tempered(quarter).covariance().values(), (Values{1, 0, 0, 4}));
  EXPECT_EQ(MultivariateNormalLowRank({0, 1}, {2, 4}, factor).tempered(quarter).covariance().values(),
            (Values{2, 1, 1, 9}));
}

TEST(Temperature, OfTheSpreadLeavesWeightsAndMassesAlone) {
  const Distribution rain = ZeroInflated(Bernoulli::from_probs(0.25), Gamma(1.0, 1.0)).tempered(quarter);
  EXPECT_TRUE(all_near(moments(rain), {0.75, 0.75 * 1.25 - 0.75 * 0.75}, 1e-14));
}

TEST(Temperature, RefusesFamiliesWhoseMeanOrEndsFixTheSpread) {
  for (const Distribution& fixed :
       std::vector<Distribution>{Exponential(1.0), Binomial::from_probs(3.0, 0.2), Uniform(0.0, 1.0)}) {
    EXPECT_TRUE(test::throws<ArgumentError>([&] { fixed.tempered(quarter); }, {fixed.kind(), "has no spread"}));
  }
}

TEST(Spread, OfASpikeIsHeldAtTheFloor) {
  for (const Distribution& spike : std::vector<Distribution>{
           Normal(3.0, 1e-9), Laplace(3.0, 1e-9), Gamma(1e12, 1e12 / 3), LogNormal(1.0, 1e-9), Beta(1e12, 3e12)}) {
    const Distribution held = spike.impl().widened(2.0, 0.02);
    EXPECT_NEAR(held.impl().width().item(), 0.02, 0.0004) << spike;
    EXPECT_NEAR(held.mean().item(), spike.mean().item(), 1e-3) << spike;
  }
  // The logarithm of a Weibull has the deviation π / (√6 · concentration).
  EXPECT_NEAR(Weibull(1e12, 3.0).impl().widened(2.0, 0.02).impl().width().item(), 0.02 * 1.2825, 0.0004);
  EXPECT_NEAR(VonMises(0.0, 1e12).impl().widened(2.0, 0.02).stddev().item(), 0.02, 0.0004);
}

}  // namespace
}  // namespace mixden

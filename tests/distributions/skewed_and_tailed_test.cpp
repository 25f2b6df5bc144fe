// The expected values are SciPy's: genpareto, johnsonsu and truncnorm, and for Tweedie the sum over 20,000 counts of
// poisson.pmf times gamma.pdf or gamma.sf.
#include <cmath>

#include "mixden/combinators.hpp"
#include "mixden/operations.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace mixden {
namespace {

using test::all_near;
using test::moments;
using test::throws;
using Values = std::vector<double>;

TEST(GeneralizedPareto, AgreesWithSciPyForHeavyAndBoundedTails) {
  const GeneralizedPareto heavy(2.0, 0.3);
  EXPECT_TRUE(
      all_near(heavy.log_prob({0, 1, 50}).values(), {-0.693147180559945, -1.29878226418563, -9.96676722237712}, 1e-13));
  EXPECT_TRUE(all_near(heavy.log_survival({1, 50}).values(), {-0.465873141250529, -7.1335538783209}, 1e-13));
  EXPECT_TRUE(all_near(heavy.quantile({0.01, 0.9}).values(), {0.0201310049605105, 6.63508209979253}, 1e-13));
  EXPECT_TRUE(all_near(moments(heavy), {2.85714285714286, 20.4081632653061}, 1e-13));
  const GeneralizedPareto bounded(2.0, -0.4);
  EXPECT_TRUE(
      all_near(bounded.log_prob({1, 4.9, 5.1}).values(), {-1.02786250753126, -6.56118168870217, -INFINITY}, 1e-13));
  EXPECT_TRUE(all_near(bounded.quantile({0.9, 1}).values(), {3.00946414723251, 5}, 1e-13));
}

TEST(GeneralizedPareto, IsAnExponentialAtAConcentrationOfZero) {
  const GeneralizedPareto plain(2.0, 0.0);
  EXPECT_TRUE(all_near(plain.log_prob({0, 3}).values(), {-std::log(2), -1.5 - std::log(2)}, 1e-15));
  EXPECT_TRUE(all_near(plain.quantile({0.5, 1}).values(), {2 * std::log(2), INFINITY}, 1e-15));
}

TEST(JohnsonSU, AgreesWithSciPy) {
  const JohnsonSU skewed(-1.2, 1.5, 0.5, 2.0);
  EXPECT_TRUE(all_near(skewed.log_prob({-30, 0.5, 4}).values(),
                       {-23.9564024548199, -1.92662060565645, -2.21865939836993}, 1e-13));
  EXPECT_TRUE(all_near(skewed.log_survival({0.5, 4}).values(), {-0.122246360487418, -1.53664843043779}, 1e-13));
  EXPECT_TRUE(all_near(skewed.quantile({0.01, 0.9}).values(), {-1.14696088815255, 5.53855922638219}, 1e-13));
  EXPECT_TRUE(all_near(moments(skewed), {2.71822030281728, 5.61847906267992}, 1e-13));
  const Distribution narrower = skewed.tempered({.spread = 0.25});
  EXPECT_NEAR(narrower.quantile(0.5).item(), skewed.quantile(0.5).item(), 1e-13);
  EXPECT_NEAR(narrower.variance().item(), 5.61847906267992 / 4, 1e-13);
}

TEST(TruncatedNormal, AgreesWithSciPyAlsoFiftyDeviationsOut) {
  const TruncatedNormal near(1.0, 2.0, -1.0, 2.0);
  EXPECT_TRUE(
      all_near(near.log_prob({-1, 0.3, 2.1}).values(), {-1.48249008121175, -1.04374008121175, -INFINITY}, 1e-13));
  EXPECT_TRUE(all_near(near.log_survival({0.3, 1.9}).values(), {-0.484252801582455, -3.39796833599704}, 1e-13));
  EXPECT_TRUE(
      all_near(near.quantile({0, 0.01, 0.9, 1}).values(), {-1, -0.956435448818603, 1.70720575143081, 2}, 1e-13));
  EXPECT_TRUE(all_near(moments(near), {0.586737563876934, 0.691093036345972}, 1e-13));
  const TruncatedNormal far(0.0, 1.0, 50.0, INFINITY);
  EXPECT_TRUE(all_near(far.log_prob({50.001, 50.1}).values(), {3.86242210621526, -1.09257739378495}, 1e-11));
  EXPECT_TRUE(all_near(far.quantile({0.01, 0.9}).values(), {50.0002009260073, 50.0460121489594}, 1e-13));
  EXPECT_TRUE(all_near(moments(far), {50.0199840319022, 0.000399043360132079}, 1e-8));
  EXPECT_TRUE(throws([] { TruncatedNormal(0.0, 1.0, 1.0, 1.0); }, {"high - low", "positive"}));
}

TEST(Tweedie, IsAPoissonSumOfGammas) {
  const Tweedie few(2.0, 1.5, 1.4);
  EXPECT_TRUE(all_near(few.log_prob({-1, 0, 0.01, 2, 40}).values(),
                       {-INFINITY, -1.68412951834489, -3.00643477904553, -1.71365748853333, -30.5216838781531}, 1e-12));
  EXPECT_TRUE(all_near(few.log_survival({0.01, 2, 40}).values(),
                       {-0.205717885697661, -0.9053101813815, -30.4195127581992}, 1e-12));
  EXPECT_EQ(few.quantile(0.1).item(), 0);
  // SciPy's own terms have about eleven digits at 5500 gammas.
  const Tweedie many(500.0, 0.02, 1.3);
  EXPECT_TRUE(all_near(many.log_prob({480, 560}).values(), {-6.13075034401907, -29.6167227368092}, 1e-10));
  EXPECT_TRUE(all_near(many.log_survival({480, 560}).values(), {-0.00608275591515106, -29.4884026308641}, 1e-10));
  EXPECT_TRUE(throws([] { Tweedie(1.0, 1.0, 2.0); }, {"power", "strictly between 1 and 2"}));
}

TEST(Spline, FollowsTheRationalQuadraticAndRunsOnStraight) {
  const Transformed bent(Uniform(-1.0, 3.0), Bijector::spline({0, 1, 2}, {0, 2, 3}, {1, 4, 0.5}));
  // Halfway through a bin with the secant s, y has gone (s + d₀) / (2s + d₀ + d₁) of the way, at the slope
  // 4s² / (2s + d₀ + d₁).
  EXPECT_TRUE(all_near(bent.quantile({0, 0.375, 0.5, 1}).values(), {-1, 2.0 / 3, 2, 3.5}, 1e-15));
  EXPECT_TRUE(
      all_near(exp(bent.log_prob({-0.5, 2.0 / 3, 2, 3.2})).values(), {0.25, 0.25 * 9 / 16, 0.25 / 4, 0.5}, 1e-15));
  EXPECT_TRUE(
      throws([] { Transformed(Normal(0.0, 1.0), Bijector::spline({0, 1}, {1, 0}, {1, 1})); }, {"one y to the next"}));
  EXPECT_TRUE(throws([] { Transformed(Normal(0.0, 1.0), Bijector::spline({0, 1}, {0, 1}, 1.0)); }, {"at least 2"}));
}

}  // namespace
}  // namespace mixden

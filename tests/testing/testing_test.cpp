#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include <random>

#include "mixden/combinators.hpp"
#include "mixden/custom.hpp"
#include "mixden/families.hpp"
#include "mixden/operations.hpp"
#include "mixden/testing/matchers.hpp"
#include "support/checks.hpp"

namespace mixden::testing {
namespace {

using test::contains;
using ::testing::Not;
using Values = std::vector<double>;

/// Numbers that SciPy can make too: the fractional parts of i² · step, to a power.
Values scattered(int count, double power, double step = 0.6180339887) {
  Values values;
  for (int i = 1; i <= count; ++i) values.push_back(std::pow(std::fmod(i * i * step, 1), power));
  return values;
}

Values normal_draws(Generator& generator, std::size_t count, double scale = 1) {
  Values values(count);
  for (double& value : values) value = scale * generator.normal();
  return values;
}

double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::sqrt(2)); }

struct Known {
  int count;
  double power;
  TestResult result;
};

TEST(PValues, OfKolmogorovSmirnovAreScipys) {
  for (const auto& [count, power, expected] :
       std::vector<Known>{{1, 1, {0.6180339887, 0.7639320226}},
                          {5, 1, {0.4508497175000006, 0.19232937585212861}},
                          {20, 1.5, {0.31413172830219166, 0.02978307059028995}},
                          {140, 1, {0.07341653487151889, 0.417425631711656}},
                          {140, 1.6, {0.16887089924369075, 0.0005851020162677199}},
                          {1500, 1, {0.022163599571834003, 0.44628802460959216}},
                          {1500, 1.1, {0.037287224342442596, 0.030094714893308838}},
                          {5000, 1, {0.010056999631226055, 0.6886967730400875}},
                          {5000, 1.05, {0.025918066931215233, 0.002376084709951316}},
                          {5000, 1.2, {0.07152339950943809, 1.094459027465898e-22}}}) {
    const TestResult found = kolmogorov_smirnov(scattered(count, power), uniform_cdf);
    EXPECT_NEAR(found.statistic, expected.statistic, 1e-12);
    // Above 140 samples SciPy approximates too.
    EXPECT_NEAR(found.p_value / expected.p_value, 1, count <= 140 ? 1e-9 : count <= 2000 ? 1e-6 : 1e-4) << count;
  }
  const std::vector<std::pair<Known, int>> pairs{{{5, 1, {3.0 / 7, 0.5454545454545454}}, 7},
                                                 {{30, 2, {11.0 / 30, 0.034580084963334506}}, 30},
                                                 {{200, 1, {0.04322822822822825, 0.9633554746378095}}, 333},
                                                 {{200, 1.6, {0.18360360360360356, 0.000362327848850493}}, 333},
                                                 {{12000, 1.04, {0.028310606060606036, 0.0001981431423733795}}, 11000}};
  for (const auto& [known, others] : pairs) {
    const TestResult found =
        kolmogorov_smirnov(scattered(known.count, known.power), scattered(others, 1, 0.4142135623));
    EXPECT_NEAR(found.statistic, known.result.statistic, 1e-12);
    EXPECT_NEAR(found.p_value / known.result.p_value, 1, 1e-8) << known.count;
  }
}

// SciPy's come from a million simulations.
TEST(PValues, OfAndersonDarlingAreScipys) {
  for (const auto& [count, power, expected] : std::vector<Known>{{10, 1, {0.3589866024504911, 0.88612}},
                                                                 {10, 2, {2.670799122795403, 0.041358}},
                                                                 {40, 1, {0.6320296242021683, 0.61697}},
                                                                 {40, 1.4, {3.8128861945354373, 0.010885}},
                                                                 {40, 1.9, {10.865433242801885, 4e-06}}}) {
    const TestResult found = anderson_darling(scattered(count, power), uniform_cdf);
    EXPECT_NEAR(found.statistic, expected.statistic, 1e-10);
    EXPECT_NEAR(found.p_value, expected.p_value, 4 * std::sqrt(expected.p_value * (1 - expected.p_value) / 1e6));
  }
}

TEST(PValues, OfChiSquareAreScipysAndDkwAllowsJumps) {
  EXPECT_NEAR(chi_square({18, 30, 52}, {0.25, 0.25, 0.5}).p_value, 0.21871188695221477, 1e-14);
  EXPECT_NEAR(chi_square({180, 300, 520, 0}, {0.25, 0.25, 0.5, 0}).p_value, 2.504516372327618e-07, 1e-19);
  EXPECT_EQ(chi_square({9, 1}, {1, 0}).p_value, 0);
  const TestResult coin = dkw({0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, [](double x) { return x < 0 ? 0 : x < 1 ? 0.5 : 1; });
  EXPECT_TRUE(test::all_near({coin.statistic, coin.p_value, dkw_bound(10, coin.p_value)},
                             {0.4, 2 * std::exp(-3.2), 0.4}, 1e-15));
  EXPECT_TRUE(test::throws([] { dkw({0, NAN}, uniform_cdf); }, {"sample 1 is NaN"}));
}

TEST(Matchers, RejectAScaleThatIsThreePercentOffAndSayWhere) {
  Generator generator;
  const Values right = normal_draws(generator, 400000);
  const Values wrong = normal_draws(generator, 400000, 1.03);
  EXPECT_THAT(right, Follows(Normal(0.0, 1.0)));
  EXPECT_THAT(right, FollowsCdf(normal_cdf));
  EXPECT_THAT(wrong, Not(IsDistributedLike(right)));
  EXPECT_THAT((Values{4950, 5050}), HasProportions({0.5, 0.5}));
  ::testing::StringMatchResultListener listener;
  EXPECT_FALSE(::testing::ExplainMatchResult(Follows(Normal(0.0, 1.0)), wrong, &listener));
  EXPECT_TRUE(contains(listener.str(), {"of 400000 samples", "is expected", "false-failure rate 1e-06"}));
  EXPECT_TRUE(contains(to_string(check_counts({100, 100, 20}, {0.4, 0.3, 0.3})),
                       {"class 2 has the count 20, where 66 is expected"}));
}

TEST(Matchers, FailFalselyAtTheStatedRate) {
  constexpr int trials = 3000;
  constexpr double rate = 0.05;
  Generator generator;
  const Poisson poisson(3.0);
  const Values counts = poisson.sample(generator, trials * 50).values();
  std::array<int, 5> failures{};
  for (int trial = 0; trial < trials; ++trial) {
    const Values samples = normal_draws(generator, 50);
    Values classes(4);
    for (int i = 0; i < 400; ++i) ++classes[generator.below(4)];
    failures[0] += !check_samples(samples, normal_cdf, rate).passed();
    failures[1] += !check_samples(samples, normal_draws(generator, 53), rate).passed();
    failures[2] +=
        !check_samples({counts.begin() + trial * 50, counts.begin() + trial * 50 + 50}, poisson, rate).passed();
    failures[3] += !check_counts(classes, Values(4, 0.25), rate).passed();
    failures[4] += anderson_darling(samples, normal_cdf).p_value < rate;
  }
  for (const int count : failures) {
    fmt::print("{} of {} at the rate {}\n", count, trials, rate);
    EXPECT_NEAR(count, trials * rate, 4.5 * std::sqrt(trials * rate * (1 - rate)));
  }
}

TEST(Conformance, RejectsASamplerWhoseScaleIsThreePercentOff) {
  const auto scaled = [](double scale) {
    return ConformanceOptions{
        .sampler = [=](Generator& generator, std::size_t count) { return normal_draws(generator, count, scale); }};
  };
  EXPECT_THAT(Normal(0.0, 1.0), Conforms(scaled(1)));
  for (const double scale : {0.97, 1.03}) {
    EXPECT_TRUE(contains(to_string(check_conformance(Normal(0.0, 1.0), scaled(scale))),
                         {"failed: the variance is 1, but the draws give"}));
  }
}

TEST(Conformance, FailsFalselyAtMostAtTheStatedRate) {
  int failures = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    failures += !check_conformance(Exponential(1.0), {.draws = 1000, .seed = seed, .false_failure_rate = 0.2}).passed();
  }
  fmt::print("{} of 150 at the rate 0.2\n", failures);
  EXPECT_GT(failures, 0);
  EXPECT_LE(failures, 30);
}

TEST(Conformance, RejectsADensityThatIsNotThatOfItsCdf) {
  const CustomFamily wrong{.name = "wrong",
                           .log_prob = [](const Tensor& y, const auto& p) { return log(1.001 * p[0]) - p[0] * y; },
                           .cdf = [](const Tensor& y, const auto& p) { return -expm1(-p[0] * y); },
                           .support = {0, INFINITY}};
  EXPECT_TRUE(contains(to_string(check_conformance(Custom(wrong, {2.0}), {.draws = 1000})),
                       {"failed: the value: the total probability is 1.00"}));
}

TEST(GradientChecker, FindsAWrongGradient) {
  const Tensor data = Tensor::per_row(Values{1, 2, 3}, {});
  EXPECT_EQ(to_string(check_gradient([](const auto& x) { return square(x[0] - x[1]); }, {Tensor{0.5, 4}, data})), "");
  EXPECT_TRUE(contains(to_string(check_gradient([](const auto& x) { return x[0] * stop_gradient(x[0]); }, {3.0})),
                       {"failed: the gradient by element 0 of argument 0 is 3"}));
}

template <class Draw>
ConformanceOptions sampled_by(Draw draw) {
  return {.sampler = [=](Generator& generator, std::size_t count) {
    Values values(count);
    for (double& value : values) value = draw(generator);
    return values;
  }};
}

TEST(Conformance, ComparesASamplerWithADensityThatHasNoCdf) {
  // The square of a standard normal has a pole where its support begins.
  const auto chi_square_times = [](double factor) {
    return Custom({.name = "chi_square",
                   .log_prob = [](const Tensor& y, const auto& p) { return log(p[0]) - (y + log(2 * M_PI * y)) / 2; },
                   .support = {0, INFINITY}},
                  {factor});
  };
  const auto squares = [](double scale) {
    return sampled_by([=](Generator& generator) { return scale * std::pow(generator.normal(), 2); });
  };
  EXPECT_THAT(chi_square_times(1), Conforms(squares(1)));
  EXPECT_TRUE(contains(to_string(check_conformance(chi_square_times(1), squares(1.1))), {"integral of the density"}));
  EXPECT_TRUE(contains(to_string(check_conformance(chi_square_times(1.01), squares(1))), {"total probability is 1.0"}));

  const Custom geometric({.name = "geometric",
                          .log_prob = [](const Tensor& y, const auto& p) { return log(p[0]) + y * log1p(-p[0]); },
                          .support = {0, INFINITY},
                          .discrete = true},
                         {0.2});
  const auto failures_before = [](double chance) {
    return sampled_by([=](Generator& generator) { return std::geometric_distribution(chance)(generator); });
  };
  EXPECT_THAT(geometric, Conforms(failures_before(0.2)));
  EXPECT_THAT(geometric, Not(Conforms(failures_before(0.22))));
}

TEST(Conformance, FailsWhereTheDrawsCannotBeComparedWithAnything) {
  const Custom pair({.name = "pair",
                     .log_prob = [](const Tensor& y, const auto& p) { return p[0] - sum(square(y)); },
                     .event_shape = {2}},
                    {0.0});
  const ConformanceOptions zeros{.sampler = [](Generator&, std::size_t count) { return Values(2 * count); }};
  EXPECT_TRUE(contains(to_string(check_conformance(pair, zeros)), {"could not be compared"}));
}

TEST(Matchers, TakeTensorsAndAnyRangeOfNumbers) {
  Generator generator{1};
  EXPECT_THAT(Gamma(2.0, 1.0).sample(generator, 1000), Follows(Gamma(2.0, 1.0)));
  EXPECT_THAT((std::vector{490, 510}), HasProportions({0.5, 0.5}));
  EXPECT_THAT((std::array{300.0F, 700.0F}), Not(HasProportions({0.5, 0.5})));
  EXPECT_EQ(::testing::PrintToString(Gamma(2.0, 1.0)), "gamma");
}

TEST(FunctionsOfUsers, CannotReadPastTheirTensors) {
  const CustomFamily family{.name = "two", .log_prob = [](const Tensor& y, const auto& p) { return y * p[1]; }};
  EXPECT_TRUE(test::throws<ArgumentError>([&] { Custom(family, {2.0}).kind(); }, {"[1]", "only 1"}));
  const auto third = [](const auto& earlier) { return Normal(earlier[2], 1.0); };
  EXPECT_TRUE(
      test::throws<ArgumentError>([&] { JointSequential({Normal(0.0, 1.0), third}).kind(); }, {"[2]", "only 1"}));
}

}  // namespace
}  // namespace mixden::testing

// A program against release 1.0.0: tensors, distributions and the test kit. Never edit it to suit a change.
#include <gmock/gmock.h>

#include <Eigen/Core>
#include <algorithm>
#include <mixden/mixden.hpp>
#include <mixden/testing/matchers.hpp>
#include <numbers>
#include <sstream>

namespace {

namespace md = mixden;
using std::numbers::e;
using std::numbers::pi;
using ::testing::HasSubstr;
using Values = std::vector<double>;

auto Is(const Values& expected) { return ::testing::Pointwise(::testing::DoubleNear(1e-6), expected); }

TEST(Api1, TablesAndTensors) {
  const Eigen::MatrixXd matrix{{1, 2}, {3, 4}, {5, 6}};
  const md::Rows rows = matrix;
  EXPECT_EQ(std::tuple(rows.rows(), rows.width(), rows.dtype(), rows.row_stride(), rows.column_stride(), rows(2, 1)),
            std::tuple(3U, 2, md::float64, 1, 3, 6.0));
  EXPECT_EQ(rows.data(), md::Rows(matrix.data(), 3, 2, 1, 3).data());
  EXPECT_EQ(md::Feeds({rows, md::Rows(std::vector<float>(6), 2)}).tables()[1].dtype(), md::DType::float32);

  const md::Tensor x = md::Tensor::per_row(rows.subrows(1, 2));
  EXPECT_TRUE(x.defined() && x.is_per_row() && !x.is_traced() && md::Input({2, 3}, md::float64, "x").is_traced());
  EXPECT_EQ(std::tuple(x.shape(), x.rank(), x.size(), x.rows(), x.at(1, 0)), std::tuple(md::Shape{2}, 1, 2, 2U, 5.0));
  EXPECT_EQ(x.to<Eigen::MatrixXd>(), matrix.bottomRows(2));
  EXPECT_EQ(md::Tensor::per_row(2 * matrix, {1, 2})[0][-1].values(), (Values{4, 8, 12}));
  EXPECT_EQ(md::Tensor::shared({1}, {7}, md::float32).item(), 7);
  EXPECT_EQ(md::size_of({2, 3}), 6);
  std::ostringstream text;
  text << md::to_string(x.dtype()) << md::to_string(x.shape()) << md::to_string(x) << x << md::Normal(0.0, 1.0);
  EXPECT_THAT(text.str(), HasSubstr("normal"));

  EXPECT_THROW(x.item(), md::ShapeError);
  static_assert(std::derived_from<md::ShapeError, md::ArgumentError> &&
                std::derived_from<md::ArgumentError, md::Error> && std::derived_from<md::DataError, md::Error> &&
                std::derived_from<md::FileError, md::Error> && std::derived_from<md::NumericError, md::Error> &&
                std::derived_from<md::Error, std::runtime_error>);
}

TEST(Api1, Operations) {
  const md::Tensor a = 0.5;
  const md::Tensor v{1, 2, 3, 4};
  const md::Tensor m = md::reshape(v, {2, -1});
  EXPECT_THAT(
      md::stack({-a + 2.0 * a - a / 4.0, md::maximum(a, 1.0), md::minimum(a, 1.0), a < 1.0, a <= 0.0, a > 1.0, a >= 0.5,
                 md::equal(a, a), md::where(a, 2.0, 3.0), md::abs(-a), md::floor(a), md::square(a), md::pow(a, 3.0)})
          .values(),
      Is({0.375, 1, 0.5, 1, 0, 0, 1, 1, 2, 0.5, 0, 0.25, 0.125}));
  EXPECT_THAT(md::stack({md::sqrt(a), md::exp(a), md::expm1(a), md::log(a), md::log1p(a), md::sin(a), md::cos(a),
                         md::erfc(a), md::lgamma(a), md::digamma(1.0), md::tanh(a)})
                  .values(),
              Is({std::sqrt(0.5), std::exp(0.5), std::expm1(0.5), std::log(0.5), std::log(1.5), std::sin(0.5),
                  std::cos(0.5), std::erfc(0.5), std::log(pi) / 2, -std::numbers::egamma, std::tanh(0.5)}));
  EXPECT_THAT(md::stack({md::linear(-1.0), md::relu(-1.0), md::leaky_relu(-1.0), md::elu(-1.0), md::selu(1.0),
                         md::gelu(1.0), md::silu(1.0), md::sigmoid(1.0), md::softplus(1.0), md::softmax({0, 1})[1],
                         md::log_softmax({0, 1})[0]})
                  .values(),
              Is({-1, 0, -0.2, 1 / e - 1, 1.050701, 0.8413447, e / (1 + e), e / (1 + e), std::log1p(e), e / (1 + e),
                  -std::log1p(e)}));
  EXPECT_THAT(
      md::concatenate({md::sum(m, 0), md::mean(m), md::max(m), md::logsumexp(md::log(m)),
                       md::expand_dims(md::sum_all(m), 0), md::matmul({1, 1}, m), md::flatten(md::move_axis(m, 0, 1)),
                       md::gather(v, {3, 0}), md::slice(v, 1, 3), md::select(m, 1, 0),
                       md::broadcast_to(md::stop_gradient(md::refuse_gradient(a, "no")), {2})})
          .values(),
      Is({4, 6, 1.5, 3.5, 2, 4, std::log(3), std::log(7), 10, 4, 6, 1, 3, 2, 4, 4, 1, 2, 3, 3, 4, 0.5, 0.5}));
  EXPECT_EQ(md::cast(a, md::float32).dtype(), md::float32);
  EXPECT_TRUE(md::when_training(md::random_uniform({2}), md::random_normal({2}, md::float32)).is_traced());
}

TEST(Api1, TheGeneratorIsSplitMix64) {
  md::Generator generator{.seed = 0, .counter = 0};
  EXPECT_EQ(generator.next(), 0xE220A8397B1DCDAFU);
  EXPECT_EQ(generator(), 0x6E789E6AA1B965F4U);
  EXPECT_TRUE(generator.uniform() < 1 && std::isfinite(generator.normal()) && generator.below(3) < 3);
  static_assert(std::uniform_random_bit_generator<md::Generator>);
}

TEST(Api1, FamiliesAndCombinatorsHaveTheirMeans) {
  const md::Tensor tril = md::Tensor::shared({2, 2}, {1, 0, 0.5, 2});
  const md::Categorical weights = md::Categorical::from_probs({0.25, 0.75});
  const md::Bernoulli zero = md::Bernoulli::from_probs(0.25);
  const md::CustomFamily exponential{
      .name = "exponential",
      .log_prob = [](const md::Tensor& y, const md::TensorList& p) { return log(p[0]) - p[0] * y; },
      .cdf = [](const md::Tensor& y, const auto& p) { return -expm1(-p[0] * y); },
      .support = {0, INFINITY},
      .discrete = false,
      .event_shape = {},
      .parameter_ranks = {0}};
  const std::vector<std::pair<md::Distribution, Values>> cases{
      {md::Normal(1.0, 2.0), {1}},
      {md::Logistic(1.0, 2.0), {1}},
      {md::Laplace(1.0, 2.0), {1}},
      {md::Gumbel(1.0, 2.0), {1 + 2 * std::numbers::egamma}},
      {md::StudentT(3.0, 1.0, 2.0), {1}},
      {md::Uniform(1.0, 2.0), {1.5}},
      {md::LogNormal(1.0, 2.0), {std::exp(3)}},
      {md::Gamma(1.0, 2.0), {0.5}},
      {md::Exponential(2.0), {0.5}},
      {md::Weibull(1.0, 2.0), {2}},
      {md::Beta(1.0, 3.0), {0.25}},
      {md::VonMises(1.0, 2.0), {1}},
      {md::Deterministic(2.0), {2}},
      {md::Poisson(2.0), {2}},
      {md::NegativeBinomial(1.0, 2.0), {1}},
      {zero, {0.25}},
      {md::Bernoulli::from_logits(0.0), {0.5}},
      {md::Binomial::from_logits(4.0, 0.0), {2}},
      {md::Binomial::from_probs(4.0, 0.25), {1}},
      {weights, {0.75}},
      {md::Categorical::from_logits({0, 0, 0}), {1}},
      {md::Dirichlet({1, 3}), {0.25, 0.75}},
      {md::MultivariateNormalDiag({1, 2}, {3, 4}), {1, 2}},
      {md::MultivariateNormalTriL({1, 2}, tril), {1, 2}},
      {md::MultivariateNormalLowRank({1, 2}, {3, 4}, tril), {1, 2}},
      {md::MultivariateStudentT(3.0, {1, 2}, tril), {1, 2}},
      {md::Custom(exponential, {2.0}), {0.5}},
      {md::Independent(md::Normal({1, 2}, 1.0), 1), {1, 2}},
      {md::MixtureSameFamily(weights, md::Normal({0, 4}, 1.0)), {3}},
      {md::Mixture(weights, {md::Poisson(4.0), md::Normal(0.0, 1.0)}), {1}},
      {md::ZeroInflated(zero, md::Poisson(4.0)), {3}},
      {md::Hurdle(zero, md::Exponential(0.25)), {3}},
      {md::Truncated(md::Normal(0.0, 1.0), 0.0, INFINITY), {std::sqrt(2 / pi)}},
      {md::Affine(md::Poisson(2.0), 1.0, 3.0), {7}},
      {md::Transformed(md::Normal(0.0, 1.0), md::Bijector::exp().then(md::Bijector::affine(1.0, 2.0))),
       {1 + 2 * std::sqrt(e)}},
      {md::Transformed(md::Normal(0.0, 1.0), md::Bijector::sigmoid()), {0.5}},
      {md::Transformed(md::Normal(0.0, 1.0), md::Bijector::tanh()), {0}},
      {md::Transformed(md::Logistic(0.0, 1.0), md::Bijector::softplus()), {1}},
      {md::Blockwise({md::Poisson(2.0), weights}), {2, 0.75}},
      {md::Blockwise::batched({md::Poisson({1, 2}), zero}), {1, 0.25, 2, 0.25}},
      {md::Blockwise(md::JointSequential(std::vector<md::Distribution>{zero, weights})), {0.25, 0.75}}};
  for (const auto& [distribution, mean] : cases) EXPECT_THAT(distribution.mean().values(), Is(mean)) << distribution;
}

TEST(Api1, Joints) {
  const md::JointSequential chain(
      {md::Normal(0.0, 1.0), [](const auto& earlier) { return md::Normal(earlier[0], 1.0); }});
  EXPECT_NEAR(chain.log_prob({0, 0}).item(), -std::log(2 * pi), 1e-12);
  EXPECT_EQ(chain.split({1, 2})[1].item(), 2);
  const md::Estimate variance = chain.variance();
  ASSERT_TRUE(variance.is_monte_carlo());
  EXPECT_NEAR(variance.at(0, 1), 2, 6 * variance.standard_error.at(0, 1));
  const md::JointNamed named({{"rate", md::Exponential(1.0)}, {"count", [](const md::JointNamed::Values& earlier) {
                                                                 return md::Poisson(earlier.at("rate"));
                                                               }}});
  EXPECT_EQ(md::JointNamed::from(named).names(), (std::vector<std::string>{"rate", "count"}));
  EXPECT_EQ(named.split({1, 2}).at("count").item(), 2);
}

TEST(Api1, Queries) {
  const md::Distribution d = md::Exponential(1.0);
  EXPECT_TRUE(d.defined() && d.batch_shape().empty() && d.event_shape().empty() && d.parts().empty());
  EXPECT_EQ(std::tuple(d.kind(), d.dtype(), d.rows(), md::to_string(d)),
            std::tuple("exponential", md::float64, 1U, "exponential"));
  const md::Bounds bounds = d.interval(0.5);
  const md::Modes modes = d.modes(1);
  EXPECT_THAT(md::stack({d.parameter("rate"),
                         d.log_prob(2.0),
                         d.log_prob_observed(NAN),
                         d.log_prob_between(2.0, INFINITY),
                         d.cdf(1.0),
                         d.survival(1.0),
                         d.log_cdf(1.0),
                         d.log_survival(1.0),
                         d.quantile(0.5),
                         bounds.low,
                         bounds.high,
                         d.expected_shortfall(0.5),
                         d.expected_shortfall(0.5, md::Side::lower),
                         d.crps(0.0),
                         d.variance(),
                         d.stddev(),
                         d.covariance()[0][0],
                         d.entropy(),
                         modes.locations[0],
                         modes.log_prob[0],
                         md::kl_divergence(d, md::Exponential(2.0))})
                  .values(),
              Is({1,
                  -2,
                  0,
                  -2,
                  1 - 1 / e,
                  1 / e,
                  std::log(1 - 1 / e),
                  -1,
                  std::log(2),
                  std::log(4 / 3.0),
                  std::log(4),
                  1 + std::log(2),
                  1 - std::log(2),
                  0.5,
                  1,
                  1,
                  1,
                  1,
                  0,
                  0,
                  1 - std::log(2)}));
  EXPECT_THAT(d.log_survival(Values{1, 2}).values(), Is({-1, -2}));
  const md::Interval region = d.highest_density_region(0.5)[0][0];
  EXPECT_THAT((Values{region.low, region.high}), Is({0, std::log(2)}));
  EXPECT_EQ(md::distribution_from_json(md::to_json(d)[0]).kind(), "exponential");

  const md::MultivariateNormalTriL pair({0, 0}, md::Tensor::shared({2, 2}, {1, 0, 3, 4}));
  EXPECT_THAT(
      md::stack({pair.marginal(1).stddev(), pair.marginal_of({1}).stddev()[0], pair.conditional({0}, {1}).mean()[0]})
          .values(),
      Is({5, 5, 3}));
  const md::MixtureSameFamily mixture(md::Categorical::from_probs({0.25, 0.75}), md::Normal({-1, 1}, 1.0));
  EXPECT_THAT(mixture.responsibilities(0.0).values(), Is({0.25, 0.75}));
  EXPECT_THAT(mixture.tempered({.weights = 0.5, .spread = 1}).mean().values(), Is({0.8}));
  EXPECT_TRUE(md::Normal(md::Input(1), 1.0).sample().is_traced());
}

TEST(Api1, TheTestKit) {
  namespace kit = md::testing;
  const md::Uniform uniform(0.0, 1.0);
  md::Generator generator{1};
  const Values draws = uniform.sample(generator, 2000).values();
  const Values others = kit::uniform_scores(uniform.sample(generator, 2000).values(), uniform, generator);
  EXPECT_THAT(draws, kit::Follows(uniform, kit::default_false_failure_rate));
  EXPECT_THAT(draws, ::testing::Not(kit::Follows(md::Beta(2.0, 2.0))));
  EXPECT_THAT(draws, kit::FollowsCdf(kit::uniform_cdf));
  EXPECT_THAT(draws, kit::IsDistributedLike(others));
  EXPECT_THAT((Values{48, 52}), kit::HasProportions({0.5, 0.5}));
  EXPECT_THAT(
      uniform,
      kit::Conforms(
          {.draws = 2000, .seed = 1, .false_failure_rate = 1e-6, .sampler = [](md::Generator& own, std::size_t count) {
             Values values(count);
             std::ranges::generate(values, [&] { return own.uniform(); });
             return values;
           }}));
  for (const kit::Report& report :
       {kit::check_samples(draws, uniform), kit::check_samples(draws, kit::Cdf(kit::uniform_cdf)),
        kit::check_samples(draws, others), kit::check_counts({48, 52}, {0.5, 0.5}),
        kit::check_conformance(md::Poisson(2.0), {.draws = 2000}),
        kit::check_gradient([](const std::vector<md::Tensor>& x) { return exp(x[0]); }, {1.0}, 1e-5)})
    EXPECT_TRUE(report.passed() && report.failures.empty()) << kit::to_string(report) << report.skipped.size();
  for (const kit::TestResult& result :
       {kit::kolmogorov_smirnov(draws, kit::uniform_cdf), kit::kolmogorov_smirnov(draws, others),
        kit::anderson_darling(draws, kit::uniform_cdf), kit::dkw(draws, kit::uniform_cdf)})
    EXPECT_GT(result.p_value, 1e-6);
  EXPECT_DOUBLE_EQ(kit::chi_square({40, 60}, {0.5, 0.5}).statistic, 4);
  EXPECT_DOUBLE_EQ(kit::dkw_bound(50, 2 / e), 0.1);
}

}  // namespace

#include <fmt/core.h>

#include <cfloat>
#include <cmath>
#include <numbers>

#include "distributions/registry.hpp"
#include "graph/gradient.hpp"
#include "graph/graph_json.hpp"
#include "graph/simplify.hpp"
#include "mixden/mixden.hpp"
#include "mixden/testing/checks.hpp"
#include "runtime/program.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace mixden {
namespace {

using test::inf;
using test::throws;
using Values = std::vector<double>;
using Tensors = std::vector<Tensor>;

Categorical two() { return Categorical::from_logits({0.4, -0.3}); }
Tensor factor() { return Tensor::shared({3, 3}, {1.2, 0, 0, -0.5, 0.8, 0, 0.3, 0.9, 0.6}); }
Tensor centres() { return Tensor::shared({2, 3}, {0, 1, -1, 2, -1, 0.5}); }
Distribution bimodal() { return MixtureSameFamily(two(), Normal({-2, 1.5}, {0.5, 1.2})); }

CustomFamily kumaraswamy() {
  return {.name = "kumaraswamy",
          .log_prob =
              [](const Tensor& y, const Tensors& p) {
                return log(p[0] * p[1]) + (p[0] - 1.0) * log(y) + (p[1] - 1.0) * log1p(-pow(y, p[0]));
              },
          .cdf = [](const Tensor& y, const Tensors& p) { return -expm1(p[1] * log1p(-pow(y, p[0]))); },
          .support = {0, 1}};
}

CustomFamily geometric() {
  return {.name = "geometric",
          .log_prob = [](const Tensor& k, const Tensors& p) { return log(p[0]) + k * log1p(-p[0]); },
          .cdf = [](const Tensor& k, const Tensors& p) { return 1.0 - pow(1.0 - p[0], k + 1.0); },
          .support = {0, inf},
          .discrete = true};
}

/// Nothing may be skipped but the gradients by parameters that cannot move, and what `excused` names.
void expect_conformance(const std::vector<Distribution>& distributions, const std::vector<std::string>& excused = {}) {
  for (const Distribution& distribution : distributions) {
    testing::Report report = testing::check_conformance(distribution, {.draws = 10000});
    std::erase_if(report.skipped, [&](const std::string& line) {
      return line.find("not smooth") != std::string::npos ||
             std::ranges::any_of(excused,
                                 [&](const std::string& phrase) { return line.find(phrase) != std::string::npos; });
    });
    EXPECT_EQ(to_string(report), "") << to_string(distribution);
  }
}

TEST(Conformance, ContinuousFamilies) {
  expect_conformance({Normal(1.0, 2.0), Logistic(-1.0, 0.5), Laplace(2.0, 3.0), Gumbel(0.5, 2.0),
                      StudentT(7.0, 1.0, 2.0), Uniform(-1.0, 3.0), LogNormal(0.3, 0.6), Gamma(0.4, 2.0),
                      Gamma(300.0, 0.1), Exponential(3.0), Weibull(0.8, 2.0), Weibull(5.0, 0.3), Beta(0.6, 3.0),
                      Beta(40.0, 7.0), VonMises(2.5, 0.6), VonMises(-1.0, 45.0)});
  expect_conformance({StudentT(0.9, 0.0, 1.0)}, {"a variance is not finite"});
}

TEST(Conformance, DiscreteFamilies) {
  expect_conformance({Poisson(0.7), Poisson(31.0), Poisson(5000.0), NegativeBinomial(6.0, 0.7),
                      NegativeBinomial(90.0, 40.0), Binomial::from_probs(9.0, 0.3), Binomial::from_logits(700.0, 1.5),
                      Bernoulli::from_probs(0.2), Categorical::from_probs({0.2, 0.5, 0.3}),
                      Categorical::from_logits({1, -inf, 0}), Deterministic(2.5)});
}

TEST(Conformance, VectorFamilies) {
  expect_conformance({MultivariateNormalDiag({1, 2}, {0.5, 3}), MultivariateNormalTriL(centres()[0], factor()),
                      MultivariateStudentT(9.0, centres()[0], factor()),
                      MultivariateNormalLowRank(centres()[0], {0.5, 1, 2}, move_axis(centres(), 0, 1))});
  expect_conformance({Dirichlet({0.7, 2, 5})}, {"a conditional is not available"});
}

TEST(Conformance, ScalarCombinators) {
  const Bernoulli zero = Bernoulli::from_probs(0.3);
  expect_conformance({bimodal(),
                      MixtureSameFamily(two(), Gamma({2, 30}, 2.0)),
                      MixtureSameFamily(two(), VonMises({-2, 3}, 3.0)),
                      Mixture(two(), {bimodal(), Weibull(2.0, 3.0)}),
                      Mixture(two(), {Poisson(3.0), Normal(2.0, 1.0)}),
                      ZeroInflated(zero, NegativeBinomial(4.0, 2.0)),
                      ZeroInflated(zero, LogNormal(0.0, 0.5)),
                      Hurdle(zero, Poisson(1.5)),
                      Hurdle(zero, Gamma(2.0, 1.0)),
                      Truncated(Normal(0.0, 1.0), 30.0, inf),
                      Truncated(bimodal(), -2.2, 2.0),
                      Truncated(Poisson(4.0), 2.0, 6.0),
                      Affine(bimodal(), 100.0, 3.0),
                      Affine(Poisson(3.0), 0.1, 0.3),
                      Affine(ZeroInflated(zero, Gamma(2.0, 1.0)), 0.0, 7.0),
                      Transformed(Normal(0.2, 0.4), Bijector::exp()),
                      Transformed(bimodal(), Bijector::softplus()),
                      Transformed(Logistic(0.3, 0.6), Bijector::tanh()),
                      Transformed(bimodal(), Bijector::sigmoid().then(Bijector::affine(5.0, -2.0))),
                      Transformed(Binomial::from_probs(4.0, 0.5), Bijector::affine(1.0, -2.0))});
}

TEST(Conformance, VectorCombinators) {
  const Blockwise blocks({bimodal(), Poisson(2.0), Hurdle(Bernoulli::from_probs(0.4), Exponential(1.0))});
  const Blockwise others({Laplace(0.0, 1.0), Binomial::from_probs(5.0, 0.5), Gamma(2.0, 1.0)});
  expect_conformance(
      {Independent(Gumbel(centres(), 1.0), 2), blocks, Mixture(two(), {blocks, others}),
       JointSequential({MultivariateNormalTriL(centres()[0], factor()), Beta({2, 3}, 2.0)}),
       MixtureSameFamily(two(), MultivariateNormalDiag(centres(), {1, 2, 0.5})),
       MixtureSameFamily(two(), Blockwise::batched({Normal({0, 3}, 1.0), Poisson({1, 6})})),
       Affine(MixtureSameFamily(two(), MultivariateNormalTriL(centres(), factor())), {1, 2, 3}, {0.1, 1, 10}),
       MixtureSameFamily(two(), MultivariateStudentT({9, 14}, centres(), factor())),
       Transformed(MultivariateNormalTriL(centres()[0], factor()), Bijector::sigmoid())});
}

TEST(Conformance, SkewedTailedAndBoundedKinds) {
  const Tensor low{-1, -inf, 0};
  const Tensor high{1.5, inf, inf};
  expect_conformance({JohnsonSU(-1.0, 2.0, 0.5, 2.0), GeneralizedPareto(2.0, 0.1), GeneralizedPareto(1.0, -0.3),
                      Tweedie(2.0, 1.5, 1.4), Tweedie(1.0, 1.0, 1.7), TruncatedNormal(1.0, 2.0, -1.0, 2.0),
                      TruncatedNormal(0.0, 1.0, 4.0, inf), Bounded(Affine(bimodal(), 1.0, 2.0), -2.5, inf),
                      Bounded(Gumbel(0.0, 1.0), -1.0, 1.0),
                      Transformed(Normal(1.0, 1.0), Bijector::spline({0, 1, 2}, {0, 2, 3}, {1, 4, 0.5})),
                      Bounded(MixtureSameFamily(two(), MultivariateNormalTriL(centres(), factor())), low, high),
                      Bounded(MultivariateStudentT(9.0, centres()[0], factor()), low, high)});
}

TEST(Conformance, DependentJointsAndUsersFamilies) {
  const JointSequential chain({Bernoulli::from_probs(0.4), [](const auto& x) { return Normal(3.0 * x[0], 1.0); },
                               [](const auto& x) { return Poisson(softplus(x[1])); }});
  const JointNamed named(
      {{"rate", Gamma(3.0, 2.0)}, {"wait", [](const auto& x) { return Normal(x.at("rate"), 0.5); }}});
  expect_conformance({chain, Blockwise(named), Custom(kumaraswamy(), {2.0, 3.0}), Custom(geometric(), {0.3}),
                      MixtureSameFamily(two(), Custom(kumaraswamy(), {Tensor{2, 8}, 3.0}))},
                     {"no JSON form"});
}

TEST(UsersFamilies, MayBeVectorsAndNeedNoCdfToTrain) {
  const CustomFamily family{
      .name = "spherical",
      .log_prob = [](const Tensor& y, const Tensors& p) { return Independent(Normal(p[0], p[1])).log_prob(y); },
      .event_shape = {3},
      .parameter_ranks = {1, 0}};
  const Custom custom(family, {centres(), 2.0});
  const double peak = -1.5 * std::log(8 * std::numbers::pi);
  EXPECT_TRUE(test::all_near(custom.log_prob({1, 1, 1}).values(), {peak - 5.0 / 8, peak - 5.25 / 8}, 1e-14));
  const Custom bare({.name = "bare", .log_prob = kumaraswamy().log_prob}, {2.0, 3.0});
  EXPECT_TRUE(throws([&] { bare.quantile(0.5); }, {"bare has only log_prob"}));
  const Parameter outside(Tensor(1.0));
  EXPECT_TRUE(throws([&] { Custom({"leaky", [&](const Tensor& y, const Tensors&) { return y * outside; }}, {1.0}); },
                     {"captured"}));
}

/// Each family as a head, with those of the combinators.
std::vector<std::pair<std::string, Head>> all_heads() {
  using namespace heads;
  return {{"normal", normal()},
          {"logistic", logistic()},
          {"laplace", laplace()},
          {"gumbel", gumbel()},
          {"student_t", student_t()},
          {"log_normal", log_normal()},
          {"gamma", heads::gamma()},
          {"exponential", exponential()},
          {"weibull", weibull()},
          {"beta", beta()},
          {"von_mises", von_mises()},
          {"poisson", poisson(100)},
          {"negative_binomial", negative_binomial(100)},
          {"bernoulli", bernoulli()},
          {"binomial", binomial(500.0)},
          {"categorical", categorical(4)},
          {"dirichlet", dirichlet(3)},
          {"multivariate_normal", multivariate_normal(3)},
          {"multivariate_student_t", multivariate_student_t(3)},
          {"low_rank_normal", low_rank_normal(4, 2)},
          {"mixture", mixture(3, normal())},
          {"zero_inflated", zero_inflated(heads::gamma())},
          {"hurdle", hurdle(poisson(3))},
          {"blocks", mixture({blockwise({normal(), poisson()}), blockwise({laplace(), poisson()})})}};
}

/// Each row's log_prob, and then its gradient by the head's outputs.
Values value_and_gradient(const Head& head, const Tensor& outputs, const Tensor& y, DType dtype) {
  using namespace detail;
  const Tensor raw = defer(cast(outputs, dtype));
  const Tensor value = simplify({head.build(raw).log_prob(defer(cast(y, dtype)))}, {.training = true})[0];
  return compute({concatenate({expand_dims(value, -1), gradients(sum_rows(value), {raw})[0]})})[0].values();
}

/// How far each result moves, in float64, when the outputs and the value move by a float32 rounding error.
Values sensitivity(const Head& head, const Tensor& outputs, const Tensor& y, const Values& exact,
                   Generator& generator) {
  const auto jitter = [&](const Tensor& x) {
    return Uniform(broadcast_to(-FLT_EPSILON, x.shape()), FLT_EPSILON).sample(generator, x.rows());
  };
  Values largest(exact.size());
  for (int trial = 0; trial < 8; ++trial) {
    const Values moved = value_and_gradient(head, outputs + maximum(abs(outputs), 1.0) * jitter(outputs),
                                            where(equal(floor(y), y), y, y + y * jitter(y)), float64);
    for (std::size_t i = 0; i < exact.size(); ++i) largest[i] = std::max(largest[i], std::abs(moved[i] - exact[i]));
  }
  return largest;
}

// No formula can undo the rounding of a Poisson rate of 300000, so the error may be what rounding the arguments does.
// Prints the table in docs/numerics.md. The outputs run from −4 to 8: scales of 0.02 and concentrations of 3000.
TEST(Float32, StaysCloseToFloat64) {
  for (const auto& [name, head] : all_heads()) {
    Generator generator;
    // With smaller concentrations, draws round to the end of the support.
    const bool piles_up =
        name == "weibull" || name == "beta" || name == "dirichlet" || name == "gamma" || name == "zero_inflated";
    const Tensor outputs =
        cast(Uniform(broadcast_to(piles_up ? -1.0 : -4.0, {head.width}), 8.0).sample(generator, 2000), float32);
    Tensor y = cast(head.build(cast(outputs, float64)).sample(generator), float32);
    if (name == "beta") y = minimum(y, 1 - 1e-6);
    const Values single = value_and_gradient(head, outputs, y, float32);
    const Values exact = value_and_gradient(head, outputs, y, float64);
    const Values unavoidable = sensitivity(head, outputs, y, exact, generator);
    std::array<Values, 2> errors;
    for (std::size_t first = 0; first < exact.size(); first += head.width + 1) {
      for (const bool gradient : {false, true}) {
        double size = 1;
        double error = 0;
        double excuse = 0;
        for (std::size_t i = first + gradient; i <= first + (gradient ? head.width : 0); ++i) {
          ASSERT_TRUE(std::isfinite(single[i]) && std::isfinite(exact[i])) << name;
          size = std::max(size, std::abs(exact[i]));
          error = std::max(error, std::abs(single[i] - exact[i]));
          excuse = std::max(excuse, unavoidable[i]);
        }
        ASSERT_LE(error, 1e-5 * size + 16 * excuse) << name << ", row " << first / (head.width + 1);
        errors[gradient].push_back(error / size);
      }
    }
    for (Values& each : errors) std::ranges::sort(each);
    fmt::print("{:24} log_prob {:.0e} {:.0e}  gradient {:.0e} {:.0e}\n", name, errors[0][1000], errors[0].back(),
               errors[1][1000], errors[1].back());
  }
}

using Builder = std::function<Distribution(const Tensors&)>;

// With the noise held fixed, these draws are smooth in their parameters.
TEST(Draws, ByInversionHaveTheGradientOfTheirPath) {
  const std::vector<Builder> builders{[](const Tensors& p) { return Normal(p[0], p[1]); },
                                      [](const Tensors& p) { return Weibull(p[0], p[1]); },
                                      [](const Tensors& p) { return Truncated(Gamma(p[0], 1.0), 0.5, 3.0 * p[1]); },
                                      [](const Tensors& p) { return Custom(kumaraswamy(), p); }};
  for (const Builder& build : builders) {
    EXPECT_EQ(
        to_string(testing::check_gradient([&](const Tensors& p) { return build(p).impl().sample({8}); }, {1.5, 0.8})),
        "");
  }
  const auto quantiles = [](const Tensors& p) {
    return MixtureSameFamily(Categorical::from_logits(p[0]), Normal(p[1], 1.0)).quantile(p[2]);
  };
  EXPECT_EQ(to_string(testing::check_gradient(quantiles, {Tensor{0.3, 0}, Tensor{-1, 2}, Tensor{0.1, 0.8}})), "");
}

TEST(Draws, ByRejectionOrChoiceHaveTheGradientOfTheMean) {
  using namespace detail;
  // Each has the slope of its mean at 2.
  const std::vector<std::pair<std::function<Distribution(const Tensor&)>, double>> cases{
      {[](const Tensor& p) { return Gamma(p, 4.0); }, 0.25},
      {[](const Tensor& p) { return Beta(p, 3.0); }, 0.12},
      {[](const Tensor& p) { return VonMises(p, 3.0); }, 1},
      {[](const Tensor& p) {
         return MixtureSameFamily(Categorical::from_logits(stack({p, 2.0})), Normal({1, -1}, 1.0));
       },
       0.5},
      {[](const Tensor& p) { return Mixture(Categorical::from_probs({0.25, 0.75}), {Laplace(p, 1.0), Gamma(p, 1.0)}); },
       1}};
  for (const auto& [build, slope] : cases) {
    const Tensor parameter = defer(Tensor::per_row(Values(10000, 2), {}));
    const Tensor total = sum_rows(simplify({build(parameter).sample()}, {.training = true})[0]);
    double mean = 0;
    double squares = 0;
    for (const double found : compute(gradients(total, {parameter}))[0].values()) {
      mean += found / 1e4;
      squares += (found - slope) * (found - slope) / 1e4;
    }
    EXPECT_NEAR(mean, slope, 5 * std::sqrt(squares / 1e4) + 1e-9);
    EXPECT_LT(squares, 1);
  }
}

TEST(Draws, ThatJumpRefuseAGradient) {
  const std::vector<Builder> builders{[](const Tensors& p) { return Poisson(p[0][0]); },
                                      [](const Tensors& p) { return Categorical::from_logits(p[0]); },
                                      [](const Tensors& p) {
                                        return MixtureSameFamily(Categorical::from_logits(p[0]),
                                                                 MultivariateNormalDiag(centres(), {1, 1, 1}));
                                      }};
  for (const Builder& build : builders) {
    EXPECT_TRUE(
        throws([&] { testing::check_gradient([&](const Tensors& p) { return build(p).sample(); }, {Tensor{1, 2}}); },
               {"no gradient"}));
  }
}

TEST(TracedQueries, SurviveASave) {
  using namespace detail;
  const Tensor x = Input(Shape{}, float64);
  const Mixture mixture(two(), {Truncated(StudentT(4.0, x, 1.0), -1.0, inf),
                                Transformed(Custom(kumaraswamy(), {x, 2.0}), Bijector::exp())});
  const Tensors outputs{mixture.quantile(0.3),
                        mixture.sample(),
                        mixture.entropy(),
                        kl_divergence(mixture, Normal(x, 3.0)),
                        bimodal().quantile(sigmoid(x)),
                        Gamma(x, 1.0).cdf(2.0),
                        VonMises(0.0, x).cdf(1.0)};
  GraphWriter writer({});
  const Json input = writer.add({x});
  const Json positions = writer.add(outputs);
  const Tensors graph = read_graph(writer.nodes(), {{}, kernel_named});
  const Values data{1.5};
  const std::vector<Feed> feeds{{data}};
  EXPECT_EQ(stack(Program(tensors_at(graph, input, ""), tensors_at(graph, positions, ""), {})({feeds, 1})).values(),
            stack(Program({x}, outputs, {})({feeds, 1})).values());
}

}  // namespace
}  // namespace mixden

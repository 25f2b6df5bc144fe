#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <sstream>

#include "core/json.hpp"
#include "distributions/registry.hpp"
#include "distributions/saved_form.hpp"
#include "graph/gradient.hpp"
#include "graph/simplify.hpp"
#include "mixden/mixden.hpp"
#include "runtime/program.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace mixden {
namespace {

using detail::Json;
using test::all_near;
using test::column;
using test::inf;
using test::throws;
using Values = std::vector<double>;

constexpr double pi = std::numbers::pi;

Categorical halves() { return Categorical::from_probs({0.5, 0.5}); }

Values gradient(const Tensor& y, const Tensor& parameter, bool fusion = true) {
  using namespace detail;
  const Tensor total = sum_rows(simplify({with_rows(y)}, {true, fusion})[0]);
  return compute(gradients(total, {parameter}))[0].values();
}

bool agrees(const Json& found, const Json& expected, double relative, double absolute) {
  if (expected.is_array()) {
    return found.is_array() &&
           std::equal(found.begin(), found.end(), expected.begin(), expected.end(),
                      [=](const Json& a, const Json& b) { return agrees(a, b, relative, absolute); });
  }
  if (!expected.is_number() || !found.is_number()) return found == expected;
  return std::abs(found.get<double>() - expected.get<double>()) <=
         absolute + relative * std::abs(expected.get<double>());
}

TEST(QueryCommand, GivesTheValuesOfMpmathAndScipy) {
  for (const char* name : {"tests/data/distributions.jsonl", "tests/data/queries.jsonl"}) {
    const std::string text = test::read_file(test::source_file(name));
    std::istringstream cases(text);
    std::istringstream replies(test::run_mixden({"query"}, text).out);
    int count = 0;
    for (std::string line, answer; std::getline(cases, line); ++count) {
      ASSERT_TRUE(std::getline(replies, answer)) << line;
      const Json tried = Json::parse(line);
      const Json reply = Json::parse(answer);
      EXPECT_TRUE(tried["expect"] == "error"
                      ? reply.contains("error")
                      : agrees(reply.value("value", Json()), tried["expect"], tried["rtol"], tried["atol"]))
          << line << "\n"
          << answer;
    }
    EXPECT_GT(count, 200);
  }
}

TEST(QueryCommand, AnswersEveryLineAndFailsAtTheEnd) {
  const std::string normal = R"({"distribution": {"family": "normal", "loc": 3, "scale": 1}, )";
  const std::string sample = normal + R"("query": "sample", "draws": 4, "seed": 7})" + "\n";
  const test::Outcome bad = test::run_mixden({"query"}, "{\n" + normal + R"("query": "mode"})" + "\n" + sample);
  EXPECT_EQ(bad.status, 1);
  EXPECT_TRUE(test::contains(bad.out, {"not valid JSON", "not a known query"}));
  const test::Outcome good = test::run_mixden({"query"}, sample);
  EXPECT_EQ(good.status, 0);
  EXPECT_TRUE(bad.out.ends_with(good.out));
  Generator generator{7};
  EXPECT_EQ(Json::parse(good.out)["value"], Json(Normal(3.0, 1.0).sample(generator, 4).values()));
}

TEST(Numbers, AComponentOfWeightZeroHasNoGradient) {
  for (const bool fusion : {false, true}) {
    const Parameter logits(Tensor{-inf, 0, 0}, float64);
    const Parameter locs(Tensor{0, 1, 2}, float64);
    const Tensor y =
        MixtureSameFamily(Categorical::from_logits(logits), Normal(locs, 1.0)).log_prob(detail::defer(column({0.3})));
    EXPECT_NEAR(detail::compute({y}, {}, {.fusion = fusion})[0].item(), -1.59380324643, 1e-11);
    EXPECT_TRUE(all_near(gradient(y, logits, fusion), {0, 0.268524783, -0.268524783}, 1e-9));
    EXPECT_TRUE(all_near(gradient(y, locs, fusion), {0, -0.537967348, -0.393507868}, 1e-9));
  }
}

TEST(Numbers, AComponentThatCannotProduceTheValueHasNoGradient) {
  const Parameter shape(Tensor{0.9, 2}, float64);
  const Tensor y = Mixture(halves(), {Normal(0.0, 2.0), Gamma(shape[0], shape[1])}).log_prob(-1.0);
  EXPECT_NEAR(y.item(), -2.43023289432, 1e-11);
  EXPECT_EQ(gradient(y, shape), (Values{0, 0}));
}

TEST(Numbers, TinyDensitiesAndExtremeScalesStayFinite) {
  const Tensor zeros = broadcast_to(0.0, {1000});
  EXPECT_NEAR(Independent(Normal(zeros, 1.0)).log_prob(zeros).item(), -918.938533205, 1e-9);
  EXPECT_NEAR(MixtureSameFamily(halves(), Normal({0, 1}, 1.0)).log_prob(100.0).item(), -4902.11208571, 1e-8);
  EXPECT_NEAR(Normal(0.0, std::exp(400)).log_prob(0.0).item(), -400.918938533, 1e-9);
  for (const DType dtype : {float32, float64}) {
    const Parameter raw(Tensor{0, -800}, dtype);
    const Tensor y = heads::normal().build(raw).log_prob(0.0);
    EXPECT_NEAR(y.item(), 12.8965720248, dtype == float32 ? 2e-6 : 1e-10);
    EXPECT_EQ(gradient(y, raw), (Values{0, 0}));
  }
}

TEST(Numbers, ExtremeFamiliesDrawRightly) {
  constexpr double count = 100000;
  Generator generator;
  double upper = 0;
  double inside = 0;
  for (const double x : Beta(0.001, 0.001).sample(generator, 100000).values()) {
    upper += x > 0.5 ? 1 / count : 0;
    inside += x > 0.01 && x < 0.99 ? 1 / count : 0;
  }
  EXPECT_NEAR(upper, 0.5, 5 * std::sqrt(0.25 / count));
  EXPECT_NEAR(inside, 0.00459, 5 * std::sqrt(0.00459 / count));
  double squares = 0;
  for (const double x : Poisson(1e15).sample(generator, 100000).values())
    squares += (x - 1e15) * (x - 1e15) / 1e15 / count;
  EXPECT_NEAR(squares, 1, 5 * std::sqrt(2 / count));
}

TEST(Numbers, ABivariateNormalIsConditioned) {
  // The precision [[1, 2], [2, 5]] is the covariance [[5, -2], [-2, 1]].
  const double root = std::sqrt(5);
  const Distribution rest =
      MultivariateNormalTriL({0, 0}, Tensor::shared({2, 2}, {root, 0, -2 / root, 1 / root})).conditional({0}, 1.0);
  EXPECT_TRUE(all_near({rest.mean().item(), rest.variance().item()}, {-0.4, 0.2}, 1e-14));
}

TEST(Meaning, RowsNeverBroadcastAgainstAnotherAxis) {
  const Values means{0, 1, 2};
  for (const Shape& shape : {Shape{}, Shape{1}}) {
    EXPECT_TRUE(all_near(Normal(column(means), 1.0).log_prob(Tensor::per_row(means, shape)).values(),
                         Values(3, -0.918938533), 1e-9));
  }
  Generator generator;
  EXPECT_TRUE(all_near(Normal(column({-100, 100}), 1.0).sample(generator, 3).values(),
                       {-100, -100, -100, 100, 100, 100}, 0.06));
  EXPECT_TRUE(throws<ShapeError>([&] { Normal(column(means), 1.0).cdf(column({1, 2})); }, {"rows"}));
}

TEST(Meaning, WeightsFactorsAndParentsMeanWhatTheySay) {
  EXPECT_NEAR(MixtureSameFamily(Categorical::from_logits({1, 1}), Normal({0, 0}, 1.0)).log_prob(0.0).item(),
              -0.918938533205, 1e-12);
  static_assert(!std::is_constructible_v<Categorical, Tensor> && !std::is_constructible_v<Bernoulli, Tensor>);
  EXPECT_NEAR(Categorical::from_probs({0.9, 0.1}).mean().item(), 0.1, 1e-15);
  const JointSequential joint({Normal(0.0, 1.0), [](const auto& x) { return Normal(x[0], {1, 1}); }});
  EXPECT_NEAR(joint.log_prob({0, 0, 0}).item(), -2.75681559961, 1e-11);
  EXPECT_NEAR(MultivariateNormalTriL({0, 0}, Tensor::shared({2, 2}, {1, 0, 1, 1})).log_prob({1, 0}).item(),
              -2.83787706641, 1e-11);
}

TEST(Parameters, AnInvalidOneIsNamed) {
  EXPECT_TRUE(throws([] { Normal(0.0, column({1, -1})); }, {"normal: scale is -1 at row 1", "positive"}));
  EXPECT_TRUE(throws([] { Gamma(NAN, 1.0); }, {"gamma: concentration is NaN"}));
  EXPECT_TRUE(throws([] { Binomial::from_probs(2.5, 0.5); }, {"trials is 2.5", "whole"}));
  EXPECT_TRUE(throws([] { Bernoulli::from_probs(1.5); }, {"prob is 1.5"}));
  EXPECT_TRUE(throws([] { Uniform(2.0, 1.0); }, {"uniform: high - low is -1"}));
  EXPECT_TRUE(throws([] { Categorical::from_probs({0.5, 0.4}); }, {"sum of probs is 0.9"}));
  EXPECT_TRUE(throws([] { Truncated(Exponential(1.0), -2.0, -1.0); }, {"between low and high is -inf"}));
  EXPECT_TRUE(throws([] { Mixture(halves(), {Normal(0.0, 1.0), Dirichlet({1, 1})}); }, {"event shapes [] and [2]"}));
  EXPECT_TRUE(throws([] { distribution_from_json(R"({"family": "poisson", "rate": 1, "loc": 2})"); },
                     {"no parameter \"loc\""}));
  EXPECT_TRUE(
      throws([] { distribution_from_json(R"({"family": "poisson", "rate": [1, 2]})"); }, {"where a number belongs"}));
}

TEST(Support, ValuesOutsideHaveNoProbability) {
  const std::vector<std::pair<Distribution, double>> cases{{Normal(0.0, 1.0), inf},
                                                           {Logistic(0.0, 1.0), inf},
                                                           {Laplace(0.0, 1.0), inf},
                                                           {Gumbel(0.0, 1.0), inf},
                                                           {StudentT(3.0, 0.0, 1.0), inf},
                                                           {VonMises(0.0, 1.0), inf},
                                                           {Uniform(0.0, 1.0), 1.5},
                                                           {LogNormal(0.0, 1.0), 0},
                                                           {Gamma(0.5, 1.0), -1},
                                                           {Exponential(1.0), -1},
                                                           {Weibull(2.0, 1.0), 0},
                                                           {Beta(0.5, 0.5), 1.1},
                                                           {Poisson(2.0), 0.5},
                                                           {NegativeBinomial(2.0, 1.0), -1},
                                                           {Binomial::from_probs(3.0, 0.5), 4},
                                                           {Bernoulli::from_probs(1.0), 0},
                                                           {halves(), 2},
                                                           {Deterministic(1.0), 0},
                                                           {Truncated(Normal(0.0, 1.0), 0.0, 1.0), 2},
                                                           {Transformed(Normal(0.0, 1.0), Bijector::tanh()), 1},
                                                           {Transformed(Poisson(1.0), Bijector::exp()), 2}};
  for (const auto& [distribution, value] : cases) {
    EXPECT_EQ(distribution.log_prob(column({value, inf, -inf})).values(), Values(3, -inf)) << to_string(distribution);
    EXPECT_TRUE(all_near(distribution.cdf({-inf, inf}).values(), {0, 1}, 1e-15)) << to_string(distribution);
  }
  EXPECT_EQ(Dirichlet({2, 2}).log_prob({0.5, 0.6}).item(), -inf);
}

TEST(Moments, ThoseThatDoNotExistAreErrorsAndInfiniteOnesAreInfinite) {
  const StudentT cauchy(1.0, 0.0, 1.0);
  EXPECT_TRUE(throws<NumericError>([&] { cauchy.mean(); }, {"the mean does not exist"}));
  EXPECT_TRUE(
      throws<NumericError>([&] { Mixture(halves(), {Normal(0.0, 1.0), cauchy}).variance(); }, {"does not exist"}));
  EXPECT_EQ(StudentT(1.5, 0.0, 1.0).variance().item(), inf);
  EXPECT_EQ(Truncated(cauchy, 0.0, inf).mean().item(), inf);
  EXPECT_EQ(cauchy.expected_shortfall(0.9).item(), inf);
  EXPECT_EQ(Transformed(StudentT(5.0, 0.0, 1.0), Bijector::exp()).mean().item(), inf);
  EXPECT_EQ(kl_divergence(Normal(0.0, 1.0), Exponential(1.0)).item(), inf);
  // A half t has the mean 2 √(ν / π) Γ((ν + 1) / 2) / (Γ(ν / 2) (ν − 1)), which converges only just.
  const double mean = 2 * std::sqrt(1.05 / pi) * std::tgamma(1.025) / std::tgamma(0.525) / 0.05;
  EXPECT_NEAR(Truncated(StudentT(1.05, 0.0, 1.0), 0.0, inf).mean().item(), mean, 1e-8 * mean);
}

TEST(Joints, DependentPartsGiveMonteCarloEstimatesAndExactConditionals) {
  const auto counts = [](const Tensor& rate) {
    return JointNamed(
        {{"rate", Gamma(3.0, rate)}, {"count", [](const auto& earlier) { return Poisson(earlier.at("rate")); }}});
  };
  const JointNamed joint = counts(0.5);
  const Estimate covariance = joint.covariance();
  ASSERT_TRUE(covariance.is_monte_carlo());
  const Values exact{12, 12, 12, 18};
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(covariance.at(0, i), exact[i], 5 * covariance.standard_error.at(0, i));
  EXPECT_LT(covariance.standard_error.at(0, 3), 0.4);
  const Estimate divergence = kl_divergence(joint, counts(1.0));
  EXPECT_NEAR(divergence.item(), 3 - 3 * std::log(2), 5 * divergence.standard_error.item());
  EXPECT_EQ(joint.conditional({0}, 4.0).variance().item(), 4);
  EXPECT_EQ(joint.split({2, 7}).at("count").item(), 7);
  EXPECT_TRUE(throws([&] { joint.split({2, 7}).at("size"); }, {"\"size\"", R"("rate", "count")"}));
  EXPECT_TRUE(throws([&] { counts(Input(Shape{})).quantile(0.5); }, {"depends on earlier parts"}));
  EXPECT_TRUE(throws([&] { to_json(joint); }, {"no JSON form", "subgraph"}));
}

TEST(Masses, OutrankDensitiesAndGetNoJacobian) {
  const ZeroInflated rain(Bernoulli::from_probs(0.25), Exponential(2.0));
  EXPECT_TRUE(
      all_near(Affine(rain, 0.0, 10.0).log_prob({0, 5}).values(), {std::log(0.25), std::log(0.75 * 0.2) - 1}, 1e-14));
  EXPECT_TRUE(all_near(Mixture(halves(), {rain, Normal(0.0, 1.0)}).log_prob(0.0).values(), {std::log(0.125)}, 1e-14));
  EXPECT_NEAR(Affine(Poisson(2.0), 0.1, 0.3).log_prob(0.1 + 0.3 * 3).item(), std::log(8.0 / 6) - 2, 1e-14);
  const Transformed chained(Poisson(2.0), Bijector::sigmoid().then(Bijector::affine(70.3, 0.7)));
  EXPECT_NEAR(chained.log_prob(70.3 + 0.7 * sigmoid(3.0)).item(), std::log(8.0 / 6) - 2, 1e-14);
  EXPECT_EQ(rain.responsibilities(0.0).values(), (Values{1, 0}));
  EXPECT_EQ(Bernoulli::from_probs(0.5).quantile({0, 0.5, 0.51, 1}).values(), (Values{0, 0, 1, 1}));
  EXPECT_EQ(Truncated(Poisson(2.0), 0.5, 7.5).quantile({0, 1}).values(), (Values{1, 7}));
}

TEST(Quantiles, OfNormalMixturesInvertTheCdfInEveryRowAlike) {
  Generator generator;
  const Tensor raw = 3.0 * Normal(broadcast_to(0.0, {15}), 1.0).sample(generator, 3001);
  const Distribution all = heads::mixture(5, heads::normal(1e-3)).build(raw);
  const Distribution last = heads::mixture(5, heads::normal(1e-3)).build(Tensor::per_row(Rows(raw).subrows(3000, 1)));
  for (const double level : {1e-200, 1e-9, 0.3, 0.5, 0.95}) {
    EXPECT_TRUE(all_near(all.log_cdf(all.quantile(level)).values(), Values(3001, std::log(level)), 1e-11)) << level;
    EXPECT_EQ(all.quantile(level).at(3000), last.quantile(level).item());
  }
  EXPECT_EQ(last.quantile({0, 1}).values(), (Values{-inf, inf}));
}

TEST(Modes, AreThePeaksAndNotTheMeans) {
  const auto pair = [](double apart) { return MixtureSameFamily(halves(), Normal({-apart, apart}, 1.0)); };
  EXPECT_TRUE(all_near(pair(1).modes(2).locations.values(), {0, NAN}, 1e-7));
  // They solve x = a tanh(a x).
  const Values close = abs(pair(1.001).modes(3).locations).values();
  EXPECT_TRUE(all_near(close, {1.001 * std::tanh(1.001 * close[0]), close[0], NAN}, 1e-7));
  EXPECT_GT(close[0], 0.07);
  EXPECT_TRUE(all_near(Mixture(halves(), {Uniform(0.0, 1.0), Uniform(2.0, 4.0)}).modes(3).locations.values(),
                       {0.5, 3, NAN}, 1e-9));
  EXPECT_EQ(Truncated(Normal(0.0, 1.0), 0.0, inf).modes().locations.item(), 0);
  EXPECT_EQ(Beta(0.5, 0.7).modes(2).locations.values(), (Values{0, 1}));
  EXPECT_EQ(MixtureSameFamily(halves(), Poisson({30.5, 2.5})).modes(2).locations.values(), (Values{2, 30}));
  EXPECT_TRUE(all_near(Hurdle(Bernoulli::from_probs(0.01), Gamma(3.0, 1.0)).modes(2).locations.values(), {0, 2}, 1e-8));
  EXPECT_TRUE(
      all_near(abs(MixtureSameFamily(halves(), VonMises({3, -3}, 4.0)).modes(2).locations).values(), {pi, NAN}, 1e-8));
}

TEST(Modes, OfVectorsCombineBlocksAndClimbMixtures) {
  const auto pair = [](double first) {
    return MixtureSameFamily(Categorical::from_probs({first, 1 - first}), Normal({0, 20}, 1.0));
  };
  const Modes blocks = Affine(Blockwise({pair(0.9), pair(0.4)}), {1, 2}, 1.0).modes(3);
  EXPECT_TRUE(all_near(blocks.locations.values(), {1, 22, 1, 2, 21, 22}, 1e-8));
  EXPECT_NEAR(blocks.log_prob.at(0), std::log(0.54 / (2 * pi)), 1e-12);
  // The first two components merge halfway.
  const Categorical weights = Categorical::from_probs({0.4, 0.4, 0.2});
  const Tensor centres = Tensor::shared({3, 2}, {-0.5, 0.2, 0.5, -0.2, 40, 50});
  const Tensor factor = Tensor::shared({2, 2}, {1, 0, -0.5, 1});
  for (const Distribution& components :
       std::vector<Distribution>{MultivariateNormalTriL(centres, factor), MultivariateStudentT(20.0, centres, factor),
                                 Independent(Logistic(centres, 1.0))}) {
    EXPECT_TRUE(
        all_near(MixtureSameFamily(weights, components).modes(3).locations.values(), {0, 0, 40, 50, NAN, NAN}, 1e-7));
  }
  EXPECT_TRUE(all_near(Dirichlet({2, 3, 6}).modes().locations.values(), {0.125, 0.25, 0.625}, 1e-15));
}

TEST(Regions, HoldTheMassInEachRow) {
  const auto normal = Normal(column({0, 10}), 2.0).highest_density_region(0.95);
  EXPECT_TRUE(all_near({normal[0][0].high, normal[1][0].low}, {3.919927969080108, 6.080072030919892}, 1e-10));
  const Interval decay = Exponential(1.0).highest_density_region(0.9)[0][0];
  EXPECT_TRUE(all_near({decay.low, decay.high}, {0, std::log(10)}, 1e-10));
  EXPECT_EQ(Categorical::from_probs({0.3, 0.05, 0.4, 0.25}).highest_density_region(0.9)[0],
            (std::vector<Interval>{{0, 0}, {2, 3}}));
  const VonMises angle(3.0, 2.0);
  const Interval arc = angle.highest_density_region(0.8)[0][0];
  EXPECT_TRUE(all_near({arc.low, arc.high}, angle.quantile({0.1, 0.9}).values(), 1e-9));
}

TEST(Temperature, SharpensWeightsAndNarrowsComponents) {
  const Distribution cool =
      MixtureSameFamily(Categorical::from_probs({0.75, 0.25}), Normal({0, 10}, 2.0)).tempered({0.5, 0.25});
  EXPECT_TRUE(all_near({cool.mean().item(), cool.variance().item()}, {1, 10}, 1e-13));
  EXPECT_TRUE(throws([] { Poisson(1.0).tempered({.spread = 0.5}); }, {"poisson has no spread"}));
}

TEST(IncompleteValues, CountWithTheirProbability) {
  const Blockwise pair({Exponential(2.0), Poisson(1.0)});
  EXPECT_NEAR(pair.log_prob_observed({NAN, 0}).item(), -1, 1e-15);
  EXPECT_NEAR(pair.log_prob_between({400, 1}, {inf, 2}).item(), -800 + std::log(1.5) - 1, 1e-12);
  EXPECT_NEAR(Affine(pair, 0.0, {10, 1}).log_prob_between({5, -inf}, {5, inf}).item(), std::log(0.2) - 1, 1e-14);
  EXPECT_TRUE(throws([&] { pair.log_prob_between({2, 0}, {1, 0}); }, {"high - low is -1"}));
  EXPECT_TRUE(throws(
      [] { MixtureSameFamily(halves(), Independent(Exponential(broadcast_to(1.0, {2, 2})))).conditional({0}, -1.0); },
      {"no component can produce"}));
}

TEST(JsonForm, FoldsUnitsIntoTheParameters) {
  const Mixture mixture(halves(), {Normal(column({0, 1}), 2.0), Gamma(3.0, 4.0)});
  EXPECT_EQ(Json::parse(to_json(Affine(mixture, 0.0, 8.0))[1]),
            Json::parse(R"({"family": "mixture", "weights": [0.5, 0.5], "components": [
      {"family": "normal", "loc": 8, "scale": 16}, {"family": "gamma", "concentration": 3, "rate": 0.5}]})"));
  EXPECT_EQ(Json::parse(to_json(
                Affine(MultivariateNormalTriL({0, 1}, Tensor::shared({2, 2}, {1, 0, 1, 1})), {5, 6}, {2, 3}))[0]),
            Json::parse(R"({"family": "multivariate_normal", "loc": [5, 9], "scale_tril": [[2, 0], [3, 3]]})"));
}

TEST(SavedForms, ThatAreMalformedAreErrors) {
  std::string deep = "mean";
  for (int i = 0; i < 100000; ++i) deep += " transformed exp";
  for (const std::string& name : std::vector<std::string>{
           "", "quantile", "quantile normal normal", "quantile mixture 1000000000 normal", "draw categorical 0",
           deep + " normal", "mean mixture_same_family 1000000 mixture_same_family 1000000 normal", "normal_mixture -1",
           "mean truncated truncated truncated truncated normal", "mean custom 0 0 1 2 1 add 0 2 0",
           "mean custom 0 0 1 2 1 exp 0 0", "mean custom 0 0 1 2 1 exp 0 1 3 1 exp 2"}) {
    EXPECT_THROW(detail::kernel_named(name), Error) << name.substr(0, 80);
  }
  const std::vector<Tensor> graph{Input(Shape{}), Input(3), Input({2, 3})};
#define MIXDEN_NAME(kind) #kind,
  for (const char* kind : {MIXDEN_DISTRIBUTIONS(MIXDEN_NAME)}) {
    EXPECT_THROW(detail::read_distribution({{"kind", kind}}, graph), Error) << kind;
    const Json part{{"kind", "poisson"}, {"parameters", {{"rate", 1}}}};
    EXPECT_THROW(
        detail::read_distribution(
            {{"kind", kind}, {"parts", {part, part}}, {"arguments", {0}}, {"parameters", {{"loc", 2}}}}, graph),
        Error)
        << kind;
  }
}

// The expected values are mpmath's integrals of the densities.
TEST(Tails, StayAccurateWhereShapesAreHuge) {
  const std::vector<std::tuple<Distribution, double, double>> cases{
      {Gamma(1e11, 1.0), 1e11, 0.500000420522087},
      {Gamma(1e14, 1.0), 100000010000000.0, 0.8413447460685434},
      {Gamma(1e16, 1.0), 1.000000039e16, 0.9999519036465727},
      {Beta(1e12, 3e12), 0.2499991556252313, 4.809580075434325e-05},
      {Beta(1e16, 3e16), 0.25, 0.5000000007677647},
      // The chance of at least 3 successes in 1228881943 trials, in decimal arithmetic.
      {NegativeBinomial(1e9, 3.0), 1228881940, 0.7122999876422162},
      {Beta(3e9, 1e8), 0.967741935483871, 0.4999873542319677}};
  for (const auto& [distribution, at, expected] : cases)
    EXPECT_NEAR(distribution.cdf(at).item() / expected, 1, 1e-9) << to_string(distribution);
}

TEST(Crps, OfManyNormalsIsThatOfTheFewThatTheyRepeat) {
  const Parameter own(Tensor::shared({9}, {0.3, -0.4, 0, -1, 0.5, 2, 0.7, 1.5, 0.2}), float64);
  const auto crps = [&](int count) {
    const auto repeated = [&](int first) {
      std::vector<int> indices(count);
      for (int k = 0; k < count; ++k) indices[k] = first + k % 3;
      return gather(own, indices);
    };
    return MixtureSameFamily(Categorical::from_logits(repeated(0)), Normal(repeated(3), repeated(6)))
        .crps(detail::defer(column({0.8})));
  };
  EXPECT_TRUE(all_near(detail::compute({crps(300)})[0].values(), detail::compute({crps(3)})[0].values(), 1e-12));
  EXPECT_TRUE(all_near(gradient(crps(300), own), gradient(crps(3), own), 1e-12));
}

}  // namespace
}  // namespace mixden

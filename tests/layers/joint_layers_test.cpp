#include <algorithm>
#include <cmath>
#include <numbers>

#include "mixden/mixden.hpp"
#include "mixden/testing/checks.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden {
namespace {

using test::all_near;
using test::throws;
using Values = std::vector<double>;
using LastLayer = std::function<Distribution(const Tensor&)>;

constexpr double inf = INFINITY;

Model network(const LastLayer& last, std::uint64_t seed = 0, DType dtype = float32) {
  const Tensor input = Input(1, dtype);
  Model model(input, last(Dense(16, silu)(input)), {.seed = seed});
  model.set_execution({.threads = 1});
  return model;
}

double mean_loss(const Model& model, const Rows& x, const Rows& y) {
  double total = 0;
  for (const double value : model.log_prob(x, y).values()) total -= value;
  return total / static_cast<double>(y.rows());
}

void train(Model& model, const Rows& x, const Rows& y, int epochs) {
  const auto steps = static_cast<std::int64_t>(y.rows()) / 64 * epochs;
  fit(model, x, y,
      {.epochs = epochs,
       .batch_size = 64,
       .optimizer = Adam({.learning_rate = schedules::cosine(0.01, steps)}),
       .execution = {.threads = 1}});
}

/// A prediction of a float64 model whose last layer's weights are moved well away from their start.
Distribution shaken(const LastLayer& last, std::uint64_t seed = 0) {
  const Model model = network(last, seed, float64);
  Generator generator{seed};
  for (auto [path, parameter] : model.parameters()) {
    Values values = parameter.values();
    for (double& value : values) value += 0.1 * generator.normal();
    parameter.assign(values);
  }
  return model.predict(Values{0.7});
}

/// Nothing may be skipped but what has no JSON form, a kink, or no closed form for a conditional.
void expect_conformance(const Distribution& distribution, bool has_conditionals) {
  testing::Report report = testing::check_conformance(distribution, {.draws = 10000});
  std::erase_if(report.skipped, [&](const std::string& line) {
    const auto says = [&](const char* phrase) { return line.find(phrase) != std::string::npos; };
    return says("no JSON form") || says("not smooth") || (!has_conditionals && says("given those before it"));
  });
  EXPECT_EQ(to_string(report), "") << distribution;
}

const std::vector<Interval> box{{-1, 0.3}, {-inf, inf}, {0.1, inf}};

Distribution chain(const Tensor& features) {
  return Autoregressive({heads::mixture(2, heads::normal()), heads::spline(4), heads::mixture(2, heads::normal())},
                        {.hidden = {8}, .bounds = box})(features);
}

Distribution flow(const Tensor& features) { return SplineFlow(3, {.bins = 4, .hidden = {8}, .bounds = box})(features); }

Distribution bounded_mixture(const Tensor& features) {
  return DistributionLayer(heads::bounded(heads::mixture(2, heads::multivariate_normal(3)), box))(features);
}

TEST(JointLayers, PassTheConformanceSuiteAloneAndNested) {
  const Categorical weights = Categorical::from_probs({0.3, 0.7});
  expect_conformance(shaken(chain), true);
  expect_conformance(shaken(Autoregressive(
                         {heads::poisson(3), heads::hurdle(heads::gamma()), heads::categorical(3), heads::johnson_su()},
                         {.hidden = {8}})),
                     true);
  expect_conformance(Affine(Mixture(weights, {shaken(chain), shaken(chain, 1)}), {1, 2, 3}, {2, 1, 0.5}), true);
  expect_conformance(shaken(flow), false);
  expect_conformance(Transformed(Mixture(weights, {shaken(flow), shaken(chain)}), Bijector::softplus()), false);
}

TEST(JointLayers, TheSuiteRejectsDrawsOfAnotherFlow) {
  const Distribution wider = shaken(flow).tempered({.spread = 1.5});
  const auto sampler = [&](Generator& generator, std::size_t count) { return wider.sample(generator, count).values(); };
  const testing::Report report = testing::check_conformance(shaken(flow), {.draws = 20000, .sampler = sampler});
  EXPECT_TRUE(test::contains(to_string(report), {"the probability of box"}));
}

TEST(JointLayers, LearnACurvedDependenceThatNoNormalHas) {
  Generator generator;
  Values x(3000);
  Values y;
  for (double& value : x) {
    value = generator.normal();
    const double first = generator.normal();
    y.insert(y.end(), {100 + 10 * first, value + first * first + 0.3 * generator.normal()});
  }
  // The entropy of the two normals. The best single normal is 1.57 nats worse.
  const double best = std::log(2 * std::numbers::pi * std::numbers::e * 10 * 0.3);
  const Rows targets(y, 2);
  const Scaling units = Scaling::of(targets);
  for (const LastLayer& last :
       std::vector<LastLayer>{Autoregressive({heads::normal(), heads::spline()}, {.target = units}),
                              SplineFlow(2, {.steps = 2, .target = units})}) {
    Model model = network(last);
    train(model, Rows(x).subrows(0, 2000), targets.subrows(0, 2000), 25);
    // The mean over 1000 rows has an error of 0.03.
    EXPECT_NEAR(mean_loss(model, Rows(x).subrows(2000, 1000), targets.subrows(2000, 1000)), best, 0.15);
  }
}

TEST(JointLayers, AnEnsembleLoadsWithoutCodeAndAnswersEveryQueryWithinItsBounds) {
  const Values x{-1, 0, 2};
  const Rows y(Values{-1, 5, 0.1, 0.3, -5, 0.1, 0, 0, 3}, 3);
  for (const LastLayer& last : std::vector<LastLayer>{chain, flow, bounded_mixture}) {
    Ensemble ensemble({network(last, 1), network(last, 2)});
    // The first two rows lie on bounds that float32 cannot hold.
    fit(ensemble, x, y, {.epochs = 2});
    const test::Folder folder;
    save(folder / "model.h5", ensemble);
    const Distribution prediction = load(folder / "model.h5").predict(x);
    EXPECT_EQ(prediction.log_prob(y).values(), ensemble.predict(x).log_prob(y).values());
    EXPECT_EQ(prediction.quantile(0.9).values(), ensemble.predict(x).quantile(0.9).values());
    EXPECT_TRUE(prediction.mean().is_monte_carlo() && prediction.stddev().is_monte_carlo());
    EXPECT_EQ(prediction.log_prob({0.300001, 0, 1}).values(), Values(3, -inf));

    Generator generator;
    for (const Tensor& answer :
         std::vector<Tensor>{prediction.sample(generator, 2000), prediction.quantile(0.0), prediction.quantile(1.0),
                             prediction.interval(0.9999).low, prediction.mean(), prediction.modes().locations}) {
      const Values values = answer.values();
      for (std::size_t k = 0; k < values.size(); ++k)
        ASSERT_TRUE(box[k % 3].low <= values[k] && values[k] <= box[k % 3].high) << values[k] << " in " << prediction;
    }
    const Evaluation scores = evaluate(prediction, y);
    EXPECT_LT(scores.nll, 30);
    EXPECT_TRUE(scores.joint && std::isfinite(*scores.targets.at(2).crps + scores.targets.at(2).nll));
    EXPECT_TRUE(test::contains(scores.notes.at(0), {"estimated from 1024 draws"}));
  }
}

TEST(JointLayers, AFlowWidensWithItsBuffer) {
  Parameter widening = Parameter::buffer(1.0);
  const Tensor input = Input(1);
  const Model model(input, SplineFlow(2, {.widening = widening})(input), {.parameters = {{"widening", widening}}});
  // At its start the flow is nearly the identity.
  const Tensor before = model.predict(Values{0}).stddev();
  widening.assign({0.5});
  EXPECT_TRUE(all_near((model.predict(Values{0}).stddev() / before).values(), {0.5, 0.5}, 0.05));
}

TEST(JointLayers, NameWhatDoesNotFit) {
  EXPECT_TRUE(throws([] { Autoregressive({heads::multivariate_normal(2)})(Input(3)); }, {"head 0", "not a scalar"}));
  EXPECT_TRUE(throws([] { Autoregressive({heads::normal()}, {.bounds = box}); }, {"3 bound(s)", "1 target(s)"}));
  EXPECT_TRUE(throws([] { SplineFlow(1); }, {"targets is 1"}));
  EXPECT_TRUE(throws([] { SplineFlow(2, {.bins = 1}); }, {"bins is 1"}));
  EXPECT_TRUE(throws([] { SplineFlow(2)(Input({2, 3})); }, {"takes a vector"}));
  EXPECT_TRUE(throws([] { heads::bounded(heads::normal(), {{1, 0}}); }, {"1 and 0", "below"}));
}

TEST(BoundedHead, KeepsItsDensityHighUpToABound) {
  Generator generator;
  Values y(2000);
  for (double& value : y) value = 5 + 2 * std::abs(generator.normal());
  const Values x(y.size());
  Model model = network(DistributionLayer(heads::bounded(heads::normal(), {{5, inf}}, Scaling::of(y))));
  train(model, x, y, 40);
  // That of a half normal.
  EXPECT_NEAR(model.log_prob(Values{0}, Values{5}).item(), -0.5 * std::log(2 * std::numbers::pi), 0.15);
}

TEST(Heads, OfSkewedAndTailedFamiliesRecoverTheirSource) {
  for (const auto& [head, source] :
       std::vector<std::pair<Head, Distribution>>{{heads::tweedie(), Tweedie(300.0, 40.0, 1.4)},
                                                  {heads::generalized_pareto(), GeneralizedPareto(20.0, 0.25)},
                                                  {heads::johnson_su(), JohnsonSU(-1.5, 1.2, 40.0, 5.0)}}) {
    Generator generator;
    const Values y = source.sample(generator, 2000).values();
    Model model = network(DistributionLayer(head));
    train(model, Values(y.size()), y, 20);
    double own = 0;
    for (const double value : source.log_prob(y).values()) own -= value / 2000;
    EXPECT_NEAR(mean_loss(model, Values(y.size()), y), own, 0.01) << source;
  }
}

TEST(Heads, AMixturesComponentsStartNarrowAndOffTheDiagonal) {
  for (const Head& component : {heads::multivariate_normal(2), heads::independent(2, heads::normal())}) {
    const Head head = heads::mixture(16, component);
    const Distribution start = head.build(Tensor::shared({head.width}, head.start(0.5)));
    EXPECT_TRUE(all_near(start.parts()[1].stddev().values(), Values(32, 0.25), 1e-5));
    const Values covariance = start.covariance().values();
    // Sixteen independent points have a correlation of 0 ± 0.26; on the diagonal it would be 0.94.
    EXPECT_LT(std::abs(covariance[1]) / std::sqrt(covariance[0] * covariance[3]), 0.6);
  }
}

}  // namespace
}  // namespace mixden

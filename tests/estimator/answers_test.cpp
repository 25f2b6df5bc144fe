// What drives a prediction, whether it beats a baseline, and its tails.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Values = std::vector<double>;

/// The features are uniform on −1 to 1, and y is normal with the mean 2 · level and the deviation 1 + 0.8 · noise.
Table simulated(std::size_t rows, std::uint64_t seed) {
  Generator random{seed};
  std::vector<Table::Column> columns{{"idle"}, {"level"}, {"noise"}, {"y"}, {"chance"}};
  for (std::size_t row = 0; row < rows; ++row) {
    for (int k = 0; k < 3; ++k) columns[k].values.push_back(2 * random.uniform() - 1);
    columns[3].values.push_back(2 * columns[1].values[row] + (1 + 0.8 * columns[2].values[row]) * random.normal());
    columns[4].values.push_back(random.normal());
  }
  return Table(columns);
}

/// Like an imported model, it knows nothing of missing cells and holds no baseline.
template <class Function>
Estimator fixed(Function function, const std::string& target = "y") {
  const Model model = Sequential{Input(3, float64), DistributionLayer([=](const Tensor& x) { return function(x); })};
  return Estimator::from_model(model, {"idle", "level", "noise"}, {target});
}

Estimator truth() {
  return fixed([](const Tensor& x) { return Normal(2.0 * x[1], 1.0 + 0.8 * x[2]); });
}

Estimator fitted(const std::string& target, std::size_t rows) {
  Estimator estimator({.targets = {target},
                       .features = {"idle", "level", "noise"},
                       .components = 2,
                       .hidden = {16},
                       .epochs = 30,
                       .ensemble = 2});
  estimator.fit(simulated(rows, 1), {.threads = 1});
  return estimator;
}

const Driver& driver(const Explanation& explanation, const std::string& name) {
  return *std::ranges::find(explanation.features, name, &Driver::name);
}

const double uniform_deviation = 1 / std::sqrt(3.0);

TEST(Explain, GivesAKnownModelsEffectsExactly) {
  const Explanation found = explain(truth(), simulated(4000, 2));
  ASSERT_EQ(found.features.size(), 3);
  const Driver& level = found.features[0];
  const Driver& noise = found.features[1];
  const Driver& idle = found.features[2];
  EXPECT_EQ((std::vector{level.name, noise.name, idle.name}), (std::vector<std::string>{"level", "noise", "idle"}));
  EXPECT_TRUE(
      all_near({level.effects.spread, noise.effects.centre, idle.effects.centre, idle.effects.spread, *idle.score},
               Values(5, 0), 1e-12));
  // The sample's deviation has an error of 0.7%. The normal's 0.99 quantile is 2.326.
  EXPECT_TRUE(all_near({level.effects.centre / 2, noise.effects.spread / 0.8, *noise.effects.tail / 0.8 / 2.326},
                       Values(3, uniform_deviation), 0.02));
  for (const CurvePoint& point : noise.curve)
    EXPECT_NEAR(point.quantiles.at(4) - point.quantiles[0], 2 * 1.644854 * (1 + 0.8 * point.value), 1e-5);
  // By quadrature, y tells 0.5532 nats of the level once the noise is known.
  EXPECT_NEAR(*level.score, 0.5532, 4 * level.score_error);
}

TEST(Explain, TellsCentreSpreadAndNothingApartInAFittedModel) {
  const Explanation found = explain(fitted("y", 4000), simulated(2000, 2));
  const Driver& level = driver(found, "level");
  const Driver& noise = driver(found, "noise");
  EXPECT_EQ(found.features.back().name, "idle");
  EXPECT_NEAR(level.effects.centre, 2 * uniform_deviation, 0.1);
  EXPECT_NEAR(noise.effects.spread, 0.8 * uniform_deviation, 0.1);
  EXPECT_TRUE(all_near(
      {level.effects.spread, noise.effects.centre, found.features[2].effects.centre, found.features[2].effects.spread},
      Values(4, 0), 0.1));
  const std::string text = to_string(found);
  EXPECT_TRUE(contains(text, {"centre moves most clearly with \"level\"", "spread moves most clearly with \"noise\"",
                              "not clearly worse without \"idle\"."}));
}

TEST(Explain, KeepsAwayFromCombinationsThatNoRowHas) {
  const Table rows = simulated(4000, 2);
  Table::Column twin = rows.column("idle");
  for (std::size_t row = 0; row < rows.rows(); ++row)
    twin.values[row] = rows.column("level").values[row] + 0.1 * twin.values[row];
  // Its spread is 1 on all rows, and vast where the twins disagree.
  const Estimator estimator =
      fixed([](const Tensor& x) { return Normal(2.0 * x[1], 1.0 + 10.0 * maximum(abs(x[0] - x[1]) - 0.5, 0.0)); });
  const Explanation found = explain(estimator, Table({twin, rows.column("level"), rows.column("noise")}));
  EXPECT_TRUE(all_near({driver(found, "level").effects.spread, driver(found, "idle").effects.spread}, {0, 0}, 0.01));
  EXPECT_NEAR(driver(found, "level").effects.centre, 2 * uniform_deviation, 0.03);
}

TEST(Explain, ARowsContributionsAddUpToItsPrediction) {
  const Table table = simulated(2000, 2);
  const Estimator estimator = fixed([](const Tensor& x) { return Normal(x[0] * x[1] + 2.0 * x[1], 1.0 + 0.8 * x[2]); });
  const RowExplanation found = explain_row(estimator, table, 1999, {.quantile = 0.9});
  const Values x = table.subrows(1999, 1).numbers({"idle", "level", "noise"}).values();
  Aspects sum = found.typical;
  for (const auto& [name, value, own] : found.features) {
    sum = {sum.centre + own.centre, sum.spread + own.spread, *sum.tail + *own.tail};
    // The two features share their product equally. The means of 2000 rows have errors of about 0.03.
    EXPECT_NEAR(own.centre, name == "noise" ? 0 : x[0] * x[1] / 2 + (name == "level" ? 2 * x[1] : 0), 0.12) << name;
  }
  const double mean = x[0] * x[1] + 2 * x[1];
  EXPECT_TRUE(all_near({sum.centre, sum.spread, *sum.tail},
                       {mean, 1 + 0.8 * x[2], mean + 1.2815515655446 * (1 + 0.8 * x[2])}, 1e-9));
  EXPECT_TRUE(throws<ArgumentError>([&] { explain_row(estimator, table, 2000); }, {"no row 2000"}));
}

TEST(Explain, MeasuresClassesAnglesAndHeavyTailsInTheirOwnWays) {
  const Table rows = simulated(2000, 2);
  const Table table({rows.column("idle"), rows.column("level"), rows.column("noise")});
  const Explanation classes =
      explain(fixed([](const Tensor& x) { return Bernoulli::from_probs(0.5 + 0.4 * x[1]); }), table);
  EXPECT_FALSE(classes.features[0].score || classes.features[0].effects.tail);
  EXPECT_NEAR(driver(classes, "level").effects.centre, 0.4 * uniform_deviation, 0.01);

  // The direction crosses the cut at π, and the deviation is 1 / √concentration.
  const Explanation angles =
      explain(fixed([](const Tensor& x) { return VonMises(3.14 + 0.1 * x[1], 10'000.0); }), table);
  EXPECT_NEAR(driver(angles, "level").effects.centre, 0.1 * uniform_deviation, 0.003);
  EXPECT_NEAR(driver(angles, "level").curve[0].aspects.spread, 0.01, 1e-4);

  const Explanation cauchy = explain(fixed([](const Tensor& x) { return StudentT(1.0, x[1], 2.0 + x[2]); }), table);
  EXPECT_EQ(cauchy.names.centre, "median");
  EXPECT_NEAR(driver(cauchy, "noise").effects.spread, std::tan(0.34 * std::numbers::pi) * uniform_deviation, 0.04);
}

TEST(Explain, RefusesWhatItCannotAnswer) {
  const Table table = simulated(10, 2);
  EXPECT_TRUE(throws<ArgumentError>([&] { explain(truth(), table, {.target = "z"}); }, {"\"z\" is not a target"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { explain(truth(), table, {.quantile = 1}); }, {"quantile is 1"}));
  EXPECT_TRUE(throws<DataError>([&] { explain(truth(), table.subrows(0, 0)); }, {"no rows"}));
  EXPECT_EQ(explain(truth(), table.subrows(0, 1)).features[0].effects.centre, 0);
}

TEST(Baseline, IsThatOfTheTrainingRowsAndIsSaved) {
  const Folder folder;
  const Estimator estimator = fitted("chance", 2000);
  estimator.save(folder / "m.h5");
  const Table one({{"idle", {0.0}}, {"level", {0.0}}, {"noise", {0.0}}, {"chance", {0.0}}});
  const BaselineScores at_zero = Estimator::load(folder / "m.h5").evaluate(one).baseline.value();
  EXPECT_FALSE(at_zero.is_cross_fitted);
  // Those of a standard normal. A bin holds about 80 rows, so its height is off by some 11%.
  EXPECT_NEAR(at_zero.nll, 0.919, 0.4);
  EXPECT_NEAR(*at_zero.crps, 0.2337, 0.03);

  const Evaluation scores = estimator.evaluate(simulated(2000, 2));
  EXPECT_FALSE(scores.baseline->is_beaten);
  EXPECT_TRUE(contains(to_string(scores), {"no better than a baseline"}));
}

TEST(Baseline, IsLearntFromTheOtherRowsIfTheModelHoldsNone) {
  const Estimator estimator = fixed([](const Tensor& x) { return Normal(0.0 * x[0], 1.0); }, "chance");
  // The second has more rows than are kept.
  for (const std::size_t rows : {4000, 60'000}) {
    const Evaluation scores = estimator.evaluate(simulated(rows, 2), {.levels = {}});
    EXPECT_TRUE(scores.baseline->is_cross_fitted);
    EXPECT_NEAR(scores.baseline->nll, scores.nll + 0.01, 0.02);
    EXPECT_NEAR(*scores.baseline->crps, *scores.targets[0].crps, 0.005);
  }
  EXPECT_TRUE(truth().evaluate(simulated(500, 2)).baseline->is_beaten);
  const Evaluation few = truth().evaluate(simulated(3, 2));
  EXPECT_FALSE(few.baseline);
  EXPECT_TRUE(contains(few.notes.at(0), {"no baseline", "too few"}));
}

TEST(Tails, AreThoseOfEachRowsDistribution) {
  const Estimator estimator =
      fixed([](const Tensor& x) { return Hurdle(Bernoulli::from_probs(0.75), Exponential(x[1])); });
  const Table row({{"idle", {0.0}}, {"level", {0.001}}, {"noise", {0.0}}});
  const Predictions found = predict_table(estimator, row, {.above = {0, 5000}, .shortfall = {0.99}});
  EXPECT_TRUE(all_near({found.column("y_above0").numbers[0], found.column("y_above5000").numbers[0],
                        found.column("y_shortfall0.99").numbers[0]},
                       {0.25, 0.25 * std::exp(-5), 1000 * (std::log(25) + 1)}, 1e-6));
}

}  // namespace
}  // namespace mixden::test

// Tables as people have them. Each is simulated, so the right answer is known.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Numbers = std::vector<double>;
using Words = std::vector<std::string>;

/// The entropy of a normal with a deviation of 0.5.
constexpr double noise_entropy = 0.7258;

class Honesty : public ::testing::Test {
 protected:
  template <class Draw>
  auto drawn(std::size_t rows, Draw draw) {
    std::vector<decltype(draw(rows))> values(rows);
    for (std::size_t row = 0; row < rows; ++row) values[row] = draw(row);
    return values;
  }

  Numbers normals(std::size_t rows) { return Normal(0.0, 1.0).sample(random, rows).values(); }

  /// y = 2 x with noise of 0.5, and a feature z that tells nothing.
  std::vector<Table::Column> line(std::size_t rows) {
    const Numbers x = normals(rows);
    return {{"x", x},
            {"z", normals(rows)},
            {"y", drawn(rows, [&](std::size_t k) { return 2 * x[k] + 0.5 * random.normal(); })}};
  }

  /// Small, but otherwise the default. It has been through a file.
  Estimator fitted(const Table& table, EstimatorOptions options = {}) {
    options.targets = {"y"};
    options.hidden = {24, 24};
    options.ensemble = 2;
    Estimator estimator(options);
    estimator.fit(table, {.notify = [this](const std::string& text) { heard += text + "\n"; }});
    estimator.save(folder / "m.h5");
    return Estimator::load(folder / "m.h5");
  }

  static double coverage(const Estimator& estimator, const Table& table) {
    return estimator.evaluate(table, {.levels = {0.9}}).targets[0].intervals[0].coverage;
  }

  Generator random{11};
  Folder folder;
  std::string heard;
};

TEST_F(Honesty, ACellThatWasNeverMissingAndARowFarAwayGetWideIntervals) {
  const Estimator estimator = fitted(Table(line(800)));
  std::vector<Table::Column> blind = line(2000);
  std::ranges::fill(blind[0].values, NAN);
  EXPECT_NEAR(coverage(estimator, Table(blind)), 0.9, 0.05);

  for (const double sign : {-1, 1}) {
    const Table far(
        {{"x", {0, 6 * sign, 30 * sign, 1e200 * sign}}, {"z", Numbers(4)}, {"y", {0, 12 * sign, 60 * sign, 0}}});
    const Numbers spreads = estimator.predict(far).stddev().values();
    EXPECT_TRUE(std::ranges::is_sorted(spreads) && std::isfinite(spreads.back()));
    EXPECT_EQ(coverage(estimator, far.subrows(0, 3)), 1);
    EXPECT_TRUE(contains(estimator.notes(far).at(0), {"\"x\" is outside its range", "3 row(s)"}));
  }
}

TEST_F(Honesty, FurtherRowsExtendTheRange) {
  Estimator estimator = fitted(Table(line(300)), {.epochs = 20});
  const Table later({{"x", {9, 10}}, {"z", {0, 0}}, {"y", {18, 20}}});
  const double before = estimator.predict(later).stddev().at(0);
  estimator.partial_fit(later);
  EXPECT_TRUE(estimator.notes(later).empty());
  EXPECT_LT(estimator.predict(later).stddev().at(0), before);
}

TEST_F(Honesty, ManyCategoriesEachGetTheirOwnPredictionAndANewOneAllOfThem) {
  const Numbers effects = normals(800);
  const auto shops = [&](std::size_t rows, std::size_t first) {
    return Table(
        {{.name = "shop", .texts = drawn(rows, [&](std::size_t k) { return fmt::format("s{}", first + k % 400); })},
         {"y", drawn(rows, [&](std::size_t k) { return effects[first + k % 400] + 0.5 * random.normal(); })}});
  };
  const Estimator estimator = fitted(shops(2000, 0), {.epochs = 60});
  // Five rows leave a sixth of the predicted variance to the shop's own effect. Without the shop, it would be 1.53.
  EXPECT_NEAR(-estimator.score(shops(2000, 0)), noise_entropy + 0.5 * std::log(1.19), 0.08);
  EXPECT_NEAR(coverage(estimator, shops(2000, 400)), 0.9, 0.06);
}

TEST_F(Honesty, ANewCategoryMayLieBeyondTheFewThatWereSeen) {
  const auto shops = [&](std::size_t count, const char* prefix) {
    const Numbers effects = normals(count);
    return Table(
        {{.name = "shop", .texts = drawn(400, [&](std::size_t k) { return fmt::format("{}{}", prefix, k % count); })},
         {"y", drawn(400, [&](std::size_t k) { return effects[k % count] + 0.2 * random.normal(); })}});
  };
  double mean = 0;
  for (int k = 0; k < 12; ++k) mean += coverage(fitted(shops(10, "old"), {.epochs = 100}), shops(400, "new")) / 12;
  EXPECT_NEAR(mean, 0.9, 0.07);
}

TEST_F(Honesty, ACategoryThatTellsNothingIsNotLearntByHeart) {
  const auto with_tag = [&](std::size_t rows) {
    std::vector<Table::Column> columns = line(rows);
    columns.push_back({.name = "tag", .texts = drawn(rows, [](std::size_t k) { return fmt::format("t{}", k % 400); })});
    return Table(columns);
  };
  const Estimator estimator = fitted(with_tag(1600), {.epochs = 60, .validation_split = 0});
  EXPECT_NEAR(-estimator.score(with_tag(4000)), noise_entropy, 0.08);
}

TEST_F(Honesty, WildCellsAndMarkersArePointedOutAndDoLittleHarm) {
  std::vector<Table::Column> columns = line(800);
  columns[0].values[5] = 1e7;
  columns[2].values[9] = -555555;
  std::fill_n(columns[1].values.begin(), 40, -99);
  const Estimator estimator = fitted(Table(columns), {.epochs = 60});
  EXPECT_NEAR(-estimator.score(Table(line(4000))), noise_entropy, 0.08);
  fitted(Table({{"answer", {1, 2, 3, 4, 5, 99}}, {"y", {1, 2, 3, 4, 5, 6}}}), {.epochs = 1});
  EXPECT_TRUE(contains(heard, {"the target \"y\" has 1 wild value(s), such as -555555", "\"x\" has 1 wild",
                               "\"z\" is -99 in 40 row(s)", "--missing -99", "--missing 99"}));
}

TEST_F(Honesty, AFeatureThatSpansManyOrdersOfMagnitudeIsHeardThroughout) {
  const auto exponential = [&](std::size_t rows) {
    std::vector<Table::Column> columns = line(rows);
    for (double& x : columns[0].values) x = std::exp(3 * x);
    return Table(columns);
  };
  EXPECT_NEAR(-fitted(exponential(800), {.epochs = 60}).score(exponential(4000)), noise_entropy, 0.1);
  EXPECT_EQ(heard.find("wild"), std::string::npos);
}

TEST_F(Honesty, CopiesAndFewRowsDoNotNarrowTheIntervals) {
  const Table fresh(line(1000));
  for (const int epochs : {0, 300}) {
    Table twice(line(100));
    twice.append(Table(twice));
    EXPECT_GT(coverage(fitted(twice, {.epochs = epochs}), fresh), 0.8) << epochs;
    double total = 0;
    for (int k = 0; k < 5; ++k) total += coverage(fitted(Table(line(8)), {.epochs = epochs}), fresh) / 5;
    EXPECT_GT(total, 0.8) << epochs;
  }
}

TEST_F(Honesty, IntervalsHoldForNewGroups) {
  const auto patients = [&](std::size_t count) {
    const Numbers age = normals(count);
    const Numbers effect = normals(count);
    return Table(
        {{.name = "patient", .texts = drawn(10 * count, [](std::size_t k) { return fmt::format("p{}", k / 10); })},
         {"height", drawn(10 * count, [&](std::size_t k) { return age[k / 10]; })},
         {"y", drawn(10 * count, [&](std::size_t k) { return effect[k / 10] + 0.1 * random.normal(); })}});
  };
  const Table table = patients(80);
  const Estimator estimator = fitted(table, {.categorical = {"patient"}, .group = "patient"});
  EXPECT_EQ(estimator.options().features, Words{"height"});
  EXPECT_NEAR(coverage(estimator, patients(500)), 0.9, 0.08);
  fitted(table, {.epochs = 1});
  EXPECT_TRUE(contains(heard, {"--group patient"}));
}

TEST_F(Honesty, TheFamilyGivesNoProbabilityWhereNoneCanBe) {
  const Numbers x = normals(1500);
  const Table middle({{"x", {0.0}}});
  const auto predicted = [&](const std::function<double(double)>& truth, const std::string& family) {
    const Estimator estimator =
        fitted(Table({{"x", x}, {"y", drawn(x.size(), [&](std::size_t k) { return truth(x[k]); })}}), {.epochs = 20});
    EXPECT_EQ(estimator.chosen().family, family);
    EXPECT_TRUE(std::isfinite(estimator.score(Table({{"x", {0, 0}}, {"y", {1, -2.5}}})))) << family;
    return estimator.predict(middle);
  };
  const Distribution claims = predicted(
      [&](double) { return random.uniform() < 0.07 ? std::exp(7 + random.normal()) : 0; }, "inflated_log_normal");
  EXPECT_NEAR(claims.survival(0.0).item(), 0.07, 0.025);
  EXPECT_EQ(claims.quantile(1e-9).item(), 0);
  EXPECT_NEAR(predicted([&](double at) { return random.normal() < at ? 1 : 0; }, "bernoulli").mean().item(), 0.5, 0.06);
  const Distribution counts =
      predicted([&](double at) { return Poisson(std::exp(3 + at / 2)).sample(random).item(); }, "negative_binomial");
  EXPECT_NEAR(counts.mean().item(), std::exp(3), 1);
  EXPECT_NEAR(predicted([&](double at) { return std::exp(at + random.normal()); }, "log_normal").quantile(0.5).item(),
              1, 0.15);
  const Distribution capped =
      predicted([&](double at) { return std::min(at + random.normal(), 0.1); }, "inflated_normal");
  EXPECT_NEAR(std::exp(capped.log_prob(0.1).item()), 0.46, 0.06);
}

TEST_F(Honesty, AComponentThatDriftsAwayDoesNotRuleTheMean) {
  const Numbers x = normals(200);
  for (const char* family : {"log_normal", "negative_binomial"}) {
    const Table table(
        {{"x", x}, {"y", drawn(x.size(), [](std::size_t k) { return 1.0 + static_cast<double>(k % 9); })}});
    const Estimator estimator = fitted(table, {.family = family, .components = 2, .epochs = 20});
    // The second component gets a weight of about 1e-9, and outputs far too large.
    Parameter bias = estimator.model().parameter("member_0/head/bias");
    bias.assign({bias.at(0, 0), -20, bias.at(0, 2), bias.at(0, 3), 100, -100});
    EXPECT_NEAR(estimator.predict(table).mean().at(0), 5, 3) << family;
    EXPECT_LT(estimator.predict(table).stddev().at(0), 10) << family;
  }
}

TEST_F(Honesty, TheMeanIsProportionalToTheExposure) {
  const Numbers x = normals(3000);
  const Numbers years = Uniform(0.2, 1.0).sample(random, 3000).values();
  const Numbers counts = Poisson(0.6 * Tensor::per_row(years)).sample(random).values();
  const Numbers amounts = drawn(3000, [&](std::size_t k) { return counts[k] * 500 * (0.5 + random.uniform()); });
  const Table asked({{"x", {0, 0, 0}}, {"years", {1, 2, 0.01}}});
  for (const auto& [y, family, rate] : {std::tuple{counts, "", 0.6},
                                        {counts, "zero_inflated_poisson", 0.6},
                                        {amounts, "", 300},
                                        {amounts, "hurdle_gamma", 300}}) {
    const Estimator estimator =
        fitted(Table({{"x", x}, {"years", years}, {"y", y}}), {.family = family, .epochs = 15, .exposure = "years"});
    const Numbers means = estimator.predict(asked).mean().values();
    EXPECT_NEAR(means[0] / rate, 1, 0.15) << family;
    EXPECT_TRUE(all_near({means[1] / means[0], means[2] / means[0]}, {2, 0.01}, 1e-4)) << family;
    EXPECT_TRUE(throws<DataError>([&] { estimator.predict(Table({{"x", {0.0}}, {"years", {0.0}}})); },
                                  {"\"years\" is 0", "exposure"}));
  }
  EXPECT_TRUE(throws<ArgumentError>([] { validate({.targets = {"y"}, .family = "beta", .exposure = "years"}); },
                                    {"beta", "exposure"}));
}

}  // namespace
}  // namespace mixden::test

#include <algorithm>
#include <cmath>

#include "estimator/row_statistics.hpp"
#include "estimator/scale_floor.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

/// y given x, for x in (−1, 1).
template <class Truth>
Table simulated(std::size_t rows, std::uint64_t seed, Truth truth) {
  Generator generator{seed};
  std::vector<double> x(rows);
  std::vector<double> y(rows);
  for (std::size_t row = 0; row < rows; ++row) y[row] = truth(x[row] = 2 * generator.uniform() - 1, generator);
  return Table({{"x", x}, {"y", y}});
}

double two_peaks(double, Generator& generator) {
  return (generator.uniform() < 0.5 ? -3 : 3) + 0.5 * generator.normal();
}

TEST(Search, DoesNotOverfitAFewRowsOfNoise) {
  Generator generator{1};
  const auto noise = [&](std::size_t rows) {
    std::vector<Table::Column> columns;
    for (const char* name : {"a", "b", "c", "d", "e", "y"}) {
      std::vector<double>& values = columns.emplace_back(Table::Column{name, std::vector<double>(rows)}).values;
      std::ranges::generate(values, [&] { return generator.normal(); });
    }
    return Table(columns);
  };
  Estimator estimator({.targets = {"y"}, .hidden = {32, 32}});
  estimator.fit(noise(150));
  // The entropy of a standard normal.
  EXPECT_NEAR(-estimator.score(noise(5000)), 1.4189, 0.1);
}

TEST(Search, ComparesByThePairedStandardError) {
  // The differences 1, 2 and 6 have a sample variance of 7.
  EXPECT_DOUBLE_EQ(detail::difference_error({11, 52, 6}, {10, 50, 0}), std::sqrt(7.0 / 3));
  EXPECT_EQ(detail::difference_error({1, INFINITY}, {1, 2}), 0);
  EXPECT_EQ(detail::difference_error({}, {1, 2}), 0);
}

TEST(Search, FindsTheNumberOfComponentsAndTheFamily) {
  const EstimatorOptions options{.targets = {"y"}, .family = "auto", .components = 0, .hidden = {4}, .epochs = 40};
  Estimator estimator(options);
  estimator.fit(simulated(1000, 1, two_peaks));
  EXPECT_EQ(estimator.chosen().components, 2);
  EXPECT_EQ(estimator.chosen().family, "normal");
  // One normal, against the mixture's own entropy.
  const std::vector<Candidate> tried = estimator.candidates();
  EXPECT_NEAR(std::ranges::find(tried, 1, &Candidate::components)->nll, 2.5313, 0.05);
  EXPECT_NEAR(estimator.chosen().nll, 1.4189, 0.1);

  estimator.fit(simulated(1000, 1, [](double x, Generator& generator) { return std::exp(x + generator.normal()); }));
  EXPECT_EQ(estimator.chosen().components, 1);
  EXPECT_EQ(estimator.chosen().family, "log_normal");
  EXPECT_TRUE(throws([&] { estimator.fit(simulated(4, 1, two_peaks)); }, {"4 rows are too few"}));
}

TEST(Search, GivesOneModelOnAnyThreadsAndIsNotRepeatedOnResuming) {
  const Folder folder;
  const Table table = simulated(40, 1, two_peaks);
  const EstimatorOptions options{.targets = {"y"}, .hidden = {4}, .ensemble = 2, .conformal = 0.25};
  Estimator whole(options);
  whole.fit(table, {.callbacks = {StopAt(-1)}, .threads = 1});
  whole.save(folder / "whole.h5");
  ASSERT_GE(whole.candidates().size(), 3);

  struct Crash final : Callback {
    explicit Crash(std::string file) : path(std::move(file)) {}
    void on_step_end(Training& training) override {
      if (training.step() < 10) return;
      save(path, training.model());
      throw FileError("crash");
    }
    std::string path;
  };
  Estimator resumed(options);
  EXPECT_TRUE(throws([&] { resumed.fit(table, {.callbacks = {Crash(folder / "half.h5")}, .threads = 3}); }, {"crash"}));
  ::testing::internal::CaptureStderr();
  resumed.fit(table, {.callbacks = {StopAt(-1)}, .resume_from = folder / "half.h5", .progress = true});
  EXPECT_EQ(::testing::internal::GetCapturedStderr().find("Trying"), std::string::npos);
  resumed.save(folder / "resumed.h5");
  EXPECT_TRUE(read_file(folder / "resumed.h5") == read_file(folder / "whole.h5"));
  EXPECT_TRUE(is_calibrated(Estimator::load(folder / "resumed.h5").model()));
}

TEST(Recipe, FindsTwoNarrowPeaksFromAnySeed) {
  for (const auto& [family, unit] :
       {std::pair{"normal", 1.0}, {"gamma", 1.0}, {"log_normal", 1.0}, {"beta", 1e-3}, {"negative_binomial", 4.0}}) {
    const Table table = simulated(600, 1, [&, size = unit](double, Generator& generator) {
      return std::round(4 * ((generator.uniform() < 0.25 ? 200 : 100) + 5 * generator.normal())) / 4 * size;
    });
    // The mixture's entropy. Components that trade places along x lose 0.1 or more.
    const double entropy = 3.0284 + 0.5623 + std::log(unit);
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      Estimator estimator({.targets = {"y"},
                           .family = family,
                           .components = 2,
                           .hidden = {32, 32},
                           .epochs = 100,
                           .ensemble = 1,
                           .validation_split = 0,
                           .seed = seed});
      estimator.fit(table);
      EXPECT_LT(-estimator.score(table), entropy + 0.08) << family << " " << seed;
    }
  }
}

TEST(CrossValidation, ScoresEachRowOnceWithoutHavingSeenIt) {
  const EstimatorOptions options{.targets = {"y"}, .components = 2, .hidden = {4}, .epochs = 40};
  const CrossValidation result = cross_validate(options, simulated(1000, 1, two_peaks), {.folds = 4});
  EXPECT_EQ(result.scores.rows, 1000);
  ASSERT_EQ(result.fold_nlls.size(), 4);
  EXPECT_NEAR(result.scores.nll, Scaling::of(result.fold_nlls).mean[0], 1e-12);
  EXPECT_NEAR(result.scores.nll, 1.4189, 4 * result.scores.nll_error);
  EXPECT_TRUE(throws([&] { cross_validate(options, simulated(3, 1, two_peaks)); }, {"3 row(s)", "5 folds"}));
}

TEST(CrossValidation, ATimeSeriesIsPredictedFromItsPastAlone) {
  int row = 0;
  // The level jumps for the last third, which no fit can then have seen.
  const Table table =
      simulated(600, 1, [&](double, Generator& generator) { return (row++ < 400 ? 0 : 30) + generator.normal(); });
  const CrossValidation result = cross_validate(
      {.targets = {"y"}, .components = 1, .hidden = {4}, .epochs = 40, .validate_on_tail = true}, table, {.folds = 2});
  EXPECT_EQ(result.scores.rows, 400);
  EXPECT_NEAR(result.fold_nlls.at(0), 1.4189, 0.2);
  EXPECT_GT(result.fold_nlls.at(1), 50);
}

TEST(ScaleFloor, FollowsTheStepThatValuesWereRoundedTo) {
  Generator generator{1};
  std::vector<double> values(1000);
  std::ranges::generate(values, [&] { return 10 * generator.normal(); });
  const auto floor_of = [](std::vector<double> all) {
    std::ranges::sort(all);
    return detail::scale_floor(all, Scaling::of(all).stddev[0]);
  };
  EXPECT_NEAR(floor_of(values), 0.01, 0.001);
  values[0] = 3000;
  EXPECT_NEAR(floor_of(values), 0.01, 0.001);
  for (double& value : values) value = std::round(value * 4) / 4;
  values[1] = 0.123;
  EXPECT_DOUBLE_EQ(floor_of(values), 0.1);
  EXPECT_DOUBLE_EQ(floor_of({7, 7, 7}), 1e-3);
}

TEST(ScaleFloor, HoldsForEveryFamilyWithADensity) {
  // Half of the values are 0.5, and the rest are rounded to 0.1. Without a floor, the density there has no bound.
  const Table table = simulated(200, 1, [](double x, Generator& generator) {
    return generator.uniform() < 0.5 ? 0.5 : std::round(5 + 4 * x) / 10;
  });
  for (const char* family : {"normal", "student_t", "logistic", "gumbel", "log_normal", "gamma", "weibull", "beta",
                             "von_mises", "multivariate_normal", "multivariate_normal_low_rank"}) {
    Estimator estimator({.targets = {"y"},
                         .family = family,
                         .components = 2,
                         .hidden = {4},
                         .learning_rate = 0.1,
                         .epochs = 400,
                         .ensemble = 1});
    estimator.fit(table);
    const double peak = std::exp(estimator.log_prob(Table({{"x", {0.0}}, {"y", {0.5}}})).item());
    EXPECT_LT(peak, 10.5) << family;
    EXPECT_GT(peak, 4) << family;
  }
}

TEST(ScaleFloor, KeepsTheGeysersTiesFromAttractingSpikes) {
  const auto path = outside_file("data/geyser.csv");
  if (!path) GTEST_SKIP() << "set MIXDEN_TEST_DATA";
  const Table table = read_table(*path);
  Estimator estimator({.targets = {"duration"},
                       .features = {"waiting"},
                       .family = "normal",
                       .epochs = 1000,
                       .ensemble = 1,
                       .validation_split = 0});
  estimator.fit(table);
  const Distribution prediction = estimator.predict(table);
  const Tensor scales = prediction.parts()[0].parts()[1].parameter("scale") * prediction.parameter("scale");
  EXPECT_GE(std::ranges::min(scales.values()), 0.005);
}

TEST(Search, TheSummaryMarksTheChosenTrialThoughTheLastFitIsLonger) {
  const auto noise = [](double, Generator& generator) { return generator.normal(); };
  Estimator estimator({.targets = {"y"}, .family = "auto", .hidden = {2}, .epochs = 500, .ensemble = 1});
  estimator.fit(simulated(60, 1, noise));
  ASSERT_LT(estimator.candidates().at(0).epochs, 500);
  // A cell follows two spaces, and the heading's last word only one.
  EXPECT_TRUE(contains(summary(estimator), {"  chosen\n"}));
}

TEST(Search, AFewWholeMeasurementsDoNotGetTheSpreadOfCounts) {
  // Counts near 25 vary by 5 or more, and these vary by 1. The idle columns let a long run overfit.
  Generator generator{1};
  const auto readings = [&](std::size_t rows) {
    std::vector<Table::Column> columns;
    for (int k = 0; k <= 30; ++k) {
      const std::string name = k < 30 ? std::to_string(k) : "y";
      std::vector<double>& values = columns.emplace_back(Table::Column{name, std::vector<double>(rows)}).values;
      std::ranges::generate(values, [&] { return generator.normal(); });
    }
    for (std::size_t row = 0; row < rows; ++row)
      columns.back().values[row] = std::round(25 + 4 * columns[0].values[row] + columns.back().values[row]);
    return Table(columns);
  };
  Estimator estimator({.targets = {"y"}, .ensemble = 2});
  estimator.fit(readings(150));
  // The truth has an entropy of 1.46, and a Poisson of the true mean scores 2.55.
  EXPECT_LT(-estimator.score(readings(2000)), 2.5);
}

TEST(Search, ComparesFamiliesForCountsOnASampleOfALongTable) {
  const auto rare = [](double, Generator& generator) { return std::floor(-2 * std::log(generator.uniform())); };
  Estimator estimator(
      {.targets = {"y"}, .family = "auto", .components = 1, .hidden = {2}, .batch_size = 512, .epochs = 3});
  estimator.fit(simulated(36'000, 1, rare));
  // Geometric counts are negative binomial.
  EXPECT_EQ(estimator.chosen().family, "negative_binomial");
}

}  // namespace
}  // namespace mixden::test

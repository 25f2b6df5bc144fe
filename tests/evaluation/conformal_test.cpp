#include <algorithm>
#include <cmath>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Values = std::vector<double>;

template <class Function>
Model fixed(Function function) {
  return Sequential{Input(1, float64), DistributionLayer([=](const Tensor& x) { return function(x[0]); })};
}

bool holds(const std::vector<Interval>& region, double value) {
  return std::ranges::any_of(region, [&](const Interval& each) { return value >= each.low && value <= each.high; });
}

TEST(Conformal, AnIntervalReachesTheRightOrderStatistic) {
  Model model = fixed([](const Tensor& x) { return Normal(x, 1.0); });
  calibrate(model, Values(9, 0), Values{1, -2, 3, -4, 5, -6, 0.5, 0.25, -1.5});
  const Values x{10};
  for (const auto& [level, reach] : {std::pair{0.5, 2.0}, {0.51, 3.0}, {0.7, 4.0}, {0.8, 5.0}}) {
    const Bounds bounds = conformal_interval(model, x, level);
    EXPECT_TRUE(all_near({bounds.low.item(), bounds.high.item()}, {10 - reach, 10 + reach}, 1e-8)) << level;
    const Interval region = conformal_region(model, x, std::min(level, 0.7))[0].at(0);
    EXPECT_NEAR(region.high, 10 + std::min(reach, 4.0), 1e-4);
  }
  EXPECT_GE(conformal_interval(model, x, 0.9).high.item(), 16);
  EXPECT_LT(conformal_interval(model, x, 0.9).high.item(), 16.001);
  EXPECT_EQ(conformal_interval(model, x, 0.91).low.item(), -INFINITY);
  EXPECT_EQ(conformal_region(model, x, 0.91)[0], (std::vector<Interval>{{-INFINITY, INFINITY}}));
}

struct Coverage {
  double interval = 0;
  double region = 0;
};

/// The mean over many calibrations on 19 rows each, where the level 0.8 should give 16/20 exactly.
Coverage simulate(Model& model, const std::function<double(double, Generator&)>& truth) {
  constexpr int repeats = 250;
  constexpr std::size_t tested = 8;
  Generator generator{5};
  const auto draw = [&](std::size_t rows) {
    std::pair<Values, Values> data;
    for (std::size_t row = 0; row < rows; ++row)
      data.second.push_back(truth(data.first.emplace_back(1 + generator.uniform()), generator));
    return data;
  };
  Coverage coverage;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto [held_x, held_y] = draw(19);
    calibrate(model, held_x, held_y);
    const auto [x, y] = draw(tested);
    const Bounds bounds = conformal_interval(model, x, 0.8);
    const auto regions = conformal_region(model, x, 0.8);
    for (std::size_t row = 0; row < tested; ++row) {
      coverage.interval += holds({{bounds.low.at(row), bounds.high.at(row)}}, y[row]) ? 1.0 / repeats / tested : 0;
      coverage.region += holds(regions[row], y[row]) ? 1.0 / repeats / tested : 0;
    }
  }
  return coverage;
}

/// Four standard errors: a calibration's coverage is Beta(16, 4), and 8 rows test each of 250.
const double tolerance = 4 * std::sqrt((0.16 / 21 + 0.16 / 8) / 250);

TEST(Conformal, AWrongModelCoversAsPromised) {
  // Its own 80% region holds under half of the values.
  Model model = fixed([](const Tensor& x) {
    return MixtureSameFamily(Categorical::from_probs({0.7, 0.3}), Normal(stack({x, -x}), 0.1));
  });
  const Coverage coverage = simulate(model, [](double x, Generator& generator) {
    return (generator.uniform() < 0.5 ? x : -x) + 0.05 + 0.13 * x * generator.normal();
  });
  EXPECT_NEAR(coverage.interval, 0.8, tolerance);
  EXPECT_NEAR(coverage.region, 0.8, tolerance);
  EXPECT_EQ(conformal_region(model, Values{1.5}, 0.8)[0].size(), 2);
}

TEST(Conformal, CountsThatTieAreCovered) {
  Model model = fixed([](const Tensor& x) { return Poisson(3.0 * floor(x)); });
  const Coverage coverage =
      simulate(model, [](double, Generator& generator) { return std::floor(9 * generator.uniform()); });
  // Ties add at most the mass of one more count.
  for (const double share : {coverage.interval, coverage.region}) {
    EXPECT_GT(share, 0.8);
    EXPECT_LT(share, 0.8 + 1.0 / 9 + tolerance);
  }
}

TEST(Conformal, IsSavedWithTheModelAndLapsesWhenItTrainsOn) {
  const Folder folder;
  const Forked data(50);
  Model model = small_model();
  EXPECT_TRUE(throws([&] { conformal_interval(model, data.x, 0.9); }, {"not been calibrated"}));
  calibrate(model, data.x, data.y);
  save(folder / "m.h5", model);
  Model loaded = load(folder / "m.h5");
  EXPECT_EQ(conformal_interval(loaded, data.x, 0.9).high.values(),
            conformal_interval(model, data.x, 0.9).high.values());
  EXPECT_EQ(conformal_region(loaded, data.x, 0.9), conformal_region(model, data.x, 0.9));
  EXPECT_TRUE(throws([&] { conformal_interval(loaded, data.x, 1); }, {"level is 1"}));
  fit(loaded, data.x, data.y, {.epochs = 1});
  EXPECT_FALSE(is_calibrated(loaded));
  EXPECT_TRUE(throws([&] { conformal_region(loaded, data.x, 0.9); }, {"changed since"}));
}

TEST(Conformal, EachCoordinateHasItsOwnScores) {
  Model model = fixed([](const Tensor& x) { return MultivariateNormalDiag(stack({x, x}), {1, 1}); });
  calibrate(model, Values(3, 0), Rows(Values{1, NAN, 2, 0.5, 3, NAN}, 2));
  EXPECT_TRUE(all_near(conformal_interval(model, Values{0}, 0.5).high.values(), {2, 0.5}, 1e-8));
}

TEST(Conformal, RestoringBringsTheCalibrationAlong) {
  const auto build = [] { return fixed([](const Tensor& x) { return Normal(x, 1.0); }); };
  Model model = build();
  calibrate(model, Values(3, 0), Values{1, -2, 3});
  const Folder folder;
  save(folder / "model.h5", model);
  Model fresh = build();
  restore(folder / "model.h5", fresh);
  EXPECT_NEAR(conformal_interval(fresh, Values{10}, 0.5).high.item(), 12, 1e-6);
}

}  // namespace
}  // namespace mixden::test

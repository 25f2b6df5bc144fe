#include <algorithm>
#include <cmath>

#include "support/checks.hpp"
#include "support/models.hpp"
#include "support/values.hpp"

namespace mixden::test {
namespace {

using Values = std::vector<double>;

TEST(Classes, ABernoulliHasTheScoresOfTwoClasses) {
  const TargetScores scores =
      evaluate(Bernoulli::from_probs(column({0.1, 0.4, 0.4, 0.8, 0.7})), Values{0, 0, 1, 1, 0}).targets[0];
  EXPECT_EQ(scores.classes, (std::vector<std::string>{"0", "1"}));
  EXPECT_EQ(scores.confusion, (std::vector<Values>{{2, 1}, {1, 1}}));
  // Of the six pairs of a 1 and a 0, four are in the right order and one is tied.
  EXPECT_TRUE(all_near({*scores.accuracy, *scores.auc, *scores.brier},
                       {0.6, 4.5 / 6, (0.01 + 0.16 + 0.36 + 0.04 + 0.49) / 5}, 1e-9));
  ASSERT_EQ(scores.tenths.size(), 4);
  EXPECT_TRUE(
      all_near({scores.tenths[1].weight, scores.tenths[1].predicted, scores.tenths[1].observed}, {2, 0.4, 0.5}, 1e-9));
  EXPECT_FALSE(evaluate(Bernoulli::from_probs(column({0.1, 0.4})), Values{0, 0}).targets[0].auc);
}

TEST(Classes, SeveralAreScoredEachAgainstTheRestWithTheirWeights) {
  const Values probabilities{0.6, 0.3, 0.1, 0.2, 0.5, 0.3, 0.5, 0.3, 0.2};
  Evaluator evaluator;
  evaluator.add(Categorical::from_probs(Tensor::per_row(Rows(probabilities, 3), {3})), Values{0, 1, 2}, {},
                Values{1, 1, 2});
  const TargetScores scores = evaluator.result().targets[0];
  EXPECT_EQ(scores.confusion, (std::vector<Values>{{1, 0, 0}, {0, 1, 0}, {2, 0, 0}}));
  EXPECT_TRUE(all_near({*scores.accuracy, *scores.auc, *scores.brier},
                       {0.5, (1 + 1 + 0.5) / 3, (0.26 + 0.38 + 2 * 0.98) / 4}, 1e-9));
}

TEST(Classes, TheAreaStaysRightWhenRowsArePooled) {
  constexpr std::size_t rows = 100'000;
  Generator random{1};
  Values p(rows);
  Values y(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    p[row] = (static_cast<double>(row) + 0.5) / rows;
    y[row] = random.uniform() < p[row] ? 1 : 0;
  }
  const TargetScores scores = evaluate(Bernoulli::from_probs(column(p)), y, {.levels = {}}).targets[0];
  // With densities 2p and 2(1 − p), the first is the greater with probability 5/6. The error is about 0.0013.
  EXPECT_NEAR(*scores.auc, 5.0 / 6, 0.005);
  ASSERT_EQ(scores.tenths.size(), 10);
  EXPECT_NEAR(scores.tenths[2].predicted, 0.25, 1e-3);
  EXPECT_NEAR(scores.tenths[2].observed, 0.25, 4 * std::sqrt(0.25 * 0.75 / 10'000));
}

TEST(Classes, ConformalSetsCoverThoughTheModelIsTooSure) {
  Model model = Sequential{Input(3, float64),
                           DistributionLayer([](const Tensor& x) { return Categorical::from_logits(4.0 * x); })};
  Generator random{2};
  const auto draw = [&](std::size_t rows) {
    Values x(3 * rows);
    for (double& value : x) value = random.normal();
    return std::pair(x, Categorical::from_logits(Tensor::per_row(Rows(x, 3), {3})).sample(random).values());
  };
  const auto [held_x, held_y] = draw(2000);
  calibrate(model, Rows(held_x, 3), held_y);
  const auto [x, y] = draw(2000);
  const std::vector<std::vector<int>> sets = conformal_set(model, Rows(x, 3), 0.9);
  double covered = 0;
  for (std::size_t row = 0; row < y.size(); ++row) {
    covered += static_cast<double>(std::ranges::count(sets[row], y[row]));
    ASSERT_EQ(sets[row].at(0), std::max_element(&x[3 * row], &x[3 * row] + 3) - &x[3 * row]);
  }
  EXPECT_NEAR(covered / 2000, 0.9, 4 * std::sqrt(2 * 0.09 / 2000));

  const Model numbers =
      Sequential{Input(1, float64), DistributionLayer([](const Tensor& z) { return Normal(z[0], 1.0); })};
  EXPECT_TRUE(throws<ArgumentError>([&] { conformal_set(numbers, Values{0}, 0.9); }, {"no classes"}));
}

TEST(Totals, TenthsAreInTheOrderOfThePredictedMean) {
  Values means;
  Values y;
  for (int k = 20; k > 0; --k) {
    means.push_back(k);
    y.push_back(2 * k);
  }
  const std::vector<Tenth> tenths = evaluate(Normal(column(means), 1.0), y).targets[0].tenths;
  ASSERT_EQ(tenths.size(), 10);
  EXPECT_TRUE(all_near({tenths[0].weight, tenths[0].predicted, tenths[0].observed, tenths[9].observed}, {2, 1.5, 3, 39},
                       1e-12));
}

TEST(Totals, AnIntervalThatEndsOnAMassIsExpectedToCoverMore) {
  const Evaluation scores =
      evaluate(Hurdle(Bernoulli::from_probs(0.93), Gamma(2.0, 1.0)), Values{0, 0, 3}, {.levels = {0.5, 0.9}});
  EXPECT_TRUE(all_near(scores.targets[0].expected_coverages, {0.93, 0.95}, 1e-6));
  EXPECT_TRUE(contains(to_string(scores), {"expected", "93.0%"}));
}

}  // namespace
}  // namespace mixden::test

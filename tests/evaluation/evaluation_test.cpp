#include <cmath>
#include <numbers>
#include <numeric>

#include "core/json.hpp"
#include "evaluation/log_score.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace mixden::test {
namespace {

using Values = std::vector<double>;

Values draws(const Distribution& distribution, std::size_t count) {
  Generator generator{11};
  return distribution.sample(generator, count).values();
}

// The expected values are from SciPy and scikit-learn.
TEST(Evaluation, GivesTheScoresOfNormalPredictions) {
  const Evaluation scores =
      evaluate(Normal(column({0, 0.5, 1, 1.5, 2}), 2.0), Values{-1.3, 0.2, 0.9, 2.5, 7}, {.levels = {0.9}});
  const TargetScores& own = scores.targets.at(0);
  EXPECT_TRUE(all_near(
      {scores.nll, scores.nll_error, own.nll, *own.rmse, *own.crps},
      {2.3068357137646176, 0.6087945825563824, 2.3068357137646176, 2.357541091900627, 1.2580495700042031}, 1e-12));
  ASSERT_EQ(own.quantiles.size(), 3);
  EXPECT_EQ(own.quantiles[0].probability, 0.05);
  EXPECT_TRUE(all_near({own.quantiles[0].pinball, own.quantiles[1].pinball, own.quantiles[2].pinball, *own.pinball},
                       {0.2074853626951473, 0.77, 0.4635439119145584, 0.4803430915365686}, 1e-12));
  EXPECT_TRUE(all_near({own.intervals.at(0).coverage, own.intervals[0].width}, {0.8, 6.5794145078058905}, 1e-12));
  EXPECT_TRUE(all_near({own.pit.distance, own.pit.p_value}, {0.2578461108058647, 0.8195053313226762}, 1e-10));
  for (const int bin : {25, 44, 48, 69, 99}) EXPECT_EQ(own.pit.histogram.at(bin), 1);
  EXPECT_FALSE(scores.energy_score || own.accuracy || own.is_crps_estimated);
}

TEST(Evaluation, ThePitTestPassesTheTruthAndFailsANearMiss) {
  const std::vector<std::pair<Distribution, Distribution>> cases{
      {Normal(0.0, 1.0), Normal(0.0, 1.15)},
      {Poisson(0.7), Poisson(0.8)},
      {Hurdle(Bernoulli::from_probs(0.4), Gamma(2.0, 1.0)), Hurdle(Bernoulli::from_probs(0.46), Gamma(2.0, 1.0))},
      {VonMises(3.0, 2.0), VonMises(3.0, 2.6)},
      {Categorical::from_probs({0.2, 0.5, 0.3}), Categorical::from_probs({0.26, 0.44, 0.3})}};
  for (const auto& [truth, near_miss] : cases) {
    const Values y = draws(truth, 10'000);
    EXPECT_GT(evaluate(truth, y, {.levels = {}}).targets[0].pit.p_value, 1e-3) << to_string(truth);
    EXPECT_LT(evaluate(near_miss, y, {.levels = {}}).targets[0].pit.p_value, 1e-5) << to_string(truth);
  }
}

TEST(Evaluation, EstimatesTheCrpsOfManyRowsWithoutBias) {
  // For an exponential of rate 1 the CRPS at 2 is 2 + 2 exp(−2) − 3/2, and one estimate has a deviation below 0.15.
  const TargetScores scores = evaluate(Exponential(1.0), Values(20'000, 2), {.levels = {}}).targets[0];
  EXPECT_TRUE(scores.is_crps_estimated);
  EXPECT_NEAR(*scores.crps, 0.5 + 2 * std::exp(-2.0), 4 * 0.15 / std::sqrt(20'000));
  EXPECT_NEAR(*evaluate(Exponential(1.0), Values(3, 2)).targets[0].crps, 0.5 + 2 * std::exp(-2.0), 1e-12);
}

// SciPy's cdf, summed over three million counts.
TEST(Evaluation, TheCrpsOfWideCountsIsTheirWholeSum) {
  const MixtureSameFamily counts(Categorical::from_probs({0.5, 0.4999, 0.0001}),
                                 NegativeBinomial({30, 4000, 50'000}, {5, 2000, 1.5}));
  EXPECT_TRUE(all_near(
      counts.crps(Values{0, 35, 35.25, 4100, -3}).values(),
      {1005.0588159081444, 978.8603977006453, 978.7839783941562, 1085.989468674229, 1008.0588159081444}, 1e-10));
}

TEST(Evaluation, GivesTheEnergyScoreOfVectors) {
  // ‖Y‖ is Rayleigh with the mean √(π/2), and Y − Y′ is √2 times as wide. One term has a deviation below 1.
  const Values y(2 * 64, 0);
  const Evaluation scores = evaluate(MultivariateNormalDiag({0, 0}, {1, 1}), Rows(y, 2));
  EXPECT_NEAR(*scores.energy_score, std::sqrt(std::numbers::pi / 2) * (1 - std::sqrt(0.5)), 4 / std::sqrt(64 * 2048));
  // Each row is scored by its own draws.
  const Values far{-100, 0, 100, 0};
  const Evaluation sharp =
      evaluate(MultivariateNormalDiag(Tensor::per_row(Rows(far, 2)), {1e-6, 1e-6}), Rows(Values{-103, 4, 100, 1}, 2));
  EXPECT_NEAR(*sharp.energy_score, 3, 1e-5);
}

TEST(Evaluation, ScoresWhatWasObservedAndWhatSuitsEachTarget) {
  const Blockwise prediction{Normal(0.0, 1.0), Categorical::from_probs({0.2, 0.8}), StudentT(1.0, 0.0, 1.0)};
  const Values y{NAN, 1, 0, 2, 0, 0, NAN, 1, 0};
  const Evaluation scores = evaluate(prediction, Rows(y, 3));
  EXPECT_EQ(scores.targets[0].rows, 1);
  EXPECT_DOUBLE_EQ(*scores.targets[0].rmse, 2);
  EXPECT_NEAR(scores.nll, (2.9189385332046727 - std::log(0.8 * 0.2 * 0.8)) / 3 + std::log(std::numbers::pi), 1e-12);
  EXPECT_DOUBLE_EQ(*scores.targets[1].accuracy, 2.0 / 3);
  EXPECT_FALSE(scores.targets[1].crps || scores.energy_score || scores.targets[2].rmse);
  EXPECT_TRUE(contains(scores.notes.at(0), {"no RMSE"}));
}

TEST(Evaluation, BlocksAddUpToTheWhole) {
  const Values y = draws(Poisson(3.0), 300);
  Values rates(y.size());
  std::iota(rates.begin(), rates.end(), 1);
  const Evaluation whole = evaluate(Poisson(sqrt(column(rates))), y);
  Evaluator evaluator;
  for (const std::size_t first : {0, 100, 200})
    evaluator.add(Poisson(sqrt(Tensor::per_row(Rows(rates).subrows(first, 100), {}))), Rows(y).subrows(first, 100));
  const Evaluation parts = evaluator.result();
  EXPECT_EQ(parts.targets[0].pit.histogram, whole.targets[0].pit.histogram);
  EXPECT_TRUE(all_near({parts.nll, parts.nll_error, *parts.targets[0].crps, *parts.targets[0].pinball},
                       {whole.nll, whole.nll_error, *whole.targets[0].crps, *whole.targets[0].pinball}, 1e-12));
}

TEST(Evaluation, ADependentJointScoresItsTargetsFromDraws) {
  const JointSequential joint({Normal(0.0, 1.0), [](const auto& earlier) { return Normal(earlier[0], 1.0); }});
  const Evaluation scores = evaluate(joint, Rows(Values{0, 0}, 2));
  EXPECT_NEAR(scores.nll, std::log(2 * std::numbers::pi), 1e-12);
  EXPECT_TRUE(scores.energy_score && scores.targets.size() == 2);
  EXPECT_TRUE(contains(scores.notes.at(0), {"estimated from 1024 draws"}));
}

TEST(Evaluation, NamesWhatDoesNotFit) {
  const Normal two(column({0, 1}), 1.0);
  EXPECT_TRUE(throws([&] { evaluate(two, Values{1, 2, 3}); }, {"3 rows", "has 2"}));
  EXPECT_TRUE(throws([&] { evaluate(two, Rows(Values{1, 2}, 2)); }, {"2 column(s)"}));
  EXPECT_TRUE(throws([&] { evaluate(two, Values{1, INFINITY}); }, {"inf", "row 1"}));
  EXPECT_TRUE(throws([&] { evaluate(two, Values{1, 2}, {.levels = {90}}); }, {"level is 90"}));
  EXPECT_TRUE(throws([] { Evaluator().result(); }, {"no rows"}));
}

TEST(Evaluation, AWeightCountsAsSoManyCopiesOfItsRow) {
  const Evaluation copied =
      evaluate(Normal(column({0, 0, 0, 0.5, 1.5, 1.5}), 2.0), Values{-1.3, -1.3, -1.3, 0.2, 7, 7});
  Evaluator evaluator;
  evaluator.add(Normal(column({0, 0.5, 1, 1.5}), 2.0), Values{-1.3, 0.2, 1e300, 7}, {}, Values{0.3, 0.1, 0, 0.2});
  const Evaluation weighted = evaluator.result();
  const auto figures = [](const Evaluation& scores) {
    const TargetScores& own = scores.targets.at(0);
    return Values{scores.nll, own.nll, *own.rmse, *own.crps, *own.pinball, own.intervals[2].coverage, own.pit.distance};
  };
  EXPECT_TRUE(all_near(figures(weighted), figures(copied), 1e-12));
  EXPECT_EQ(weighted.rows, 3);
  EXPECT_NEAR(weighted.targets[0].pit.effective_rows, 36.0 / 14, 1e-12);
  // The losses differ from a constant by z² / 2, which is 0.21125, 0.01125 and 3.78125.
  const double mean = (3 * 0.21125 + 0.01125 + 2 * 3.78125) / 6;
  const double spread = std::hypot(3 * (0.21125 - mean), 0.01125 - mean, 2 * (3.78125 - mean)) / 6;
  EXPECT_NEAR(weighted.nll_error, spread * std::sqrt(36.0 / (36 - 14)), 1e-12);
  EXPECT_TRUE(throws<DataError>([&] { evaluator.add(Normal(0.0, 1.0), Values{1}, {}, Values{-1}); }, {"weight", "-1"}));
}

TEST(Evaluation, AMixtureOfScaledNormalsHasAnExactCrps) {
  const Distribution scaled = Mixture(Categorical::from_probs({0.5, 0.5}),
                                      {Affine(Normal(0.5, 0.5), 1.0, 2.0), Affine(Normal(-1.0, 0.25), 6.0, 4.0)});
  const TargetScores scores = evaluate(scaled, Values(600, 2.0)).targets[0];
  EXPECT_FALSE(scores.is_crps_estimated);
  // Both components are N(2, 1).
  EXPECT_NEAR(*scores.crps, (std::numbers::sqrt2 - 1) * std::numbers::inv_sqrtpi, 1e-12);
}

TEST(Evaluation, HurdlesAndCountsHaveAnExactCrpsInEveryRow) {
  // At 0 it is ∫ survival². That is ¼ e⁻²ˣ for the first, and 4⁻ᵏ⁻¹ for geometric counts.
  const Categorical halves = Categorical::from_probs({0.5, 0.5});
  const std::vector<std::pair<Distribution, double>> cases{
      {Hurdle(Bernoulli::from_probs(0.5), Gamma(1.0, 1.0)), 1.0 / 8},
      {MixtureSameFamily(halves, NegativeBinomial({1, 1}, 1.0)), 1.0 / 3}};
  for (const auto& [prediction, expected] : cases) {
    const TargetScores scores = evaluate(prediction, Values(600, 0)).targets[0];
    EXPECT_FALSE(scores.is_crps_estimated);
    EXPECT_NEAR(*scores.crps, expected, 1e-12);
  }
}

TEST(Evaluation, AnImpossibleRowCountsAsTheMeanOfTheOthersPlusTwentyNats) {
  // The losses of the possible rows are 1 and 3, so the others count as 22.
  const Evaluation scores = evaluate(Exponential(1.0), Values{1, -1, 3, -2});
  EXPECT_EQ(scores.rows, 4);
  EXPECT_EQ(scores.impossible_rows, 2);
  EXPECT_TRUE(all_near({scores.nll, scores.targets[0].nll, scores.nll_error},
                       {12, 12, std::sqrt((121 + 81 + 100 + 100) / 3.0) / 2}, 1e-12));
  EXPECT_TRUE(contains(scores.notes.at(0), {"2 of the 4 rows", "20 nats"}));
  EXPECT_TRUE(contains(to_json(scores), {R"("impossible_rows":2)"}));
  // Below 0 the CRPS is ½ − y, and above it y + 2 exp(−y) − 3/2.
  EXPECT_NEAR(*scores.targets[0].crps, (1.5 + 2.5 + 1 + 2 * std::exp(-1.0) + 2 * std::exp(-3.0)) / 4, 1e-12);
  EXPECT_EQ(scores.targets[0].pit.histogram[0], 2);
}

TEST(Evaluation, AnImpossibleValueLeavesTheOtherTargetsAlone) {
  const Evaluation scores = evaluate(Blockwise{Poisson(1.0), Exponential(1.0)}, Rows(Values{2.5, 1, 0, 3}, 2));
  EXPECT_EQ(scores.impossible_rows, 1);
  EXPECT_TRUE(all_near({scores.nll, scores.targets[0].nll, scores.targets[1].nll}, {14, 11, 2}, 1e-12));
}

TEST(Evaluation, TheNllIsInfiniteOnlyIfEveryRowIsImpossible) {
  const Evaluation scores = evaluate(Poisson(1.0), Values{2.5, -1});
  EXPECT_EQ(scores.nll, INFINITY);
  EXPECT_EQ(scores.targets[0].nll, INFINITY);
  EXPECT_TRUE(contains(scores.notes.at(0), {"any of the rows"}));
  EXPECT_NEAR(detail::mean_log_prob(Values{-1, -INFINITY, -5, -INFINITY}, Values{3, 1, 1, 0}), -2 - 20.0 / 5, 1e-12);
}

TEST(Evaluation, ConformalScoresAndTheReportSurviveImpossibleRows) {
  const Folder folder;
  std::string table = "x,y\n";
  for (int row = 0; row < 200; ++row) table += std::to_string(row % 13) + "," + std::to_string(1 + row % 7) + "\n";
  folder.write("train.csv", table);
  folder.write("test.csv", table + "3,-2.5\n");
  for (const char* family : {"negative_binomial", "log_normal"}) {
    ASSERT_EQ(run_mixden({"fit", folder / "train.csv", "--target", "y", "--family", family, "--epochs", "2",
                          "--conformal", "0.3", "--output", folder / "m.h5"})
                  .status,
              0);
    const Outcome outcome =
        run_mixden({"evaluate", folder / "m.h5", folder / "test.csv", "--json", "--report", folder / "r.html"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const detail::Json scores = detail::Json::parse(outcome.out);
    EXPECT_EQ(scores["impossible_rows"], 1);
    for (const detail::Json& score : {scores["nll"], scores["crps"], scores["conformal_intervals"][0]["coverage"]})
      EXPECT_TRUE(score.is_number()) << outcome.out;
    EXPECT_TRUE(contains(read_file(folder / "r.html"), {"1 of the 201 rows"}));
  }
}

}  // namespace
}  // namespace mixden::test

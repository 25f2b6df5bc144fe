// Each example trains and saves in a process of its own. This one, which has none of their code, loads the files.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

#include "checkpoint/archive_file.hpp"
#include "support/autoencoder.hpp"
#include "support/checks.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {
namespace {

class Examples : public ::testing::Test {
 protected:
  /// The names and numbers that the example printed.
  std::map<std::string, double> run_example(const std::string& name, const std::string& argument = {}) const {
    std::vector<std::string> command{built_file("examples/" + name), folder.path()};
    if (!argument.empty()) command.push_back(argument);
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::map<std::string, double> printed;
    std::istringstream lines(outcome.out);
    for (std::string key; lines >> key;) lines >> printed[key];
    return printed;
  }

  Folder folder;
};

TEST_F(Examples, TheReadmesProgramFindsBothRoots) {
  const Outcome outcome = run({"env", "-C", folder.path(), built_file("examples/readme")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  // Each line is a tensor, whose values follow a colon.
  std::vector<double> numbers;
  std::istringstream lines(outcome.out);
  for (std::string line; std::getline(lines, line);) {
    std::ranges::replace_if(line, [](char c) { return c == '[' || c == ']' || c == ','; }, ' ');
    std::istringstream values(line.substr(line.find(':') + 1));
    for (double value = 0; values >> value;) numbers.push_back(value);
  }
  ASSERT_EQ(numbers.size(), 3) << outcome.out;
  EXPECT_NEAR(std::min(numbers[0], numbers[1]), -std::sqrt(0.49), 0.05);
  EXPECT_NEAR(std::max(numbers[0], numbers[1]), std::sqrt(0.49), 0.05);
  EXPECT_NEAR(numbers[2], 0.5, 0.08);
}

TEST_F(Examples, APosteriorFromSimulationsIsCalibratedAndHasBothModes) {
  const auto printed = run_example("simulator_inference");
  // Of 500 rows, so with an error of 0.013.
  EXPECT_NEAR(printed.at("coverage"), 0.9, 0.05);
  // By quadrature of the true likelihood.
  EXPECT_NEAR(printed.at("flat"), 0.463, 0.08);
  EXPECT_NEAR(printed.at("steep"), 0.462, 0.08);
  EXPECT_EQ(load(folder / "posterior.h5").outputs().distribution().kind(), "autoregressive");
}

TEST_F(Examples, AModelWithAUsersLayerLoadsAndTrainsOnWithoutItsClass) {
  const double mean = run_example("own_layer").at("mean");
  EXPECT_NEAR(mean, 0.5 * -0.8, 0.05);
  Model model = load(folder / "gated.h5");
  const Rows x(std::vector{0.5, -0.8}, 2);
  EXPECT_EQ(model.predict(x).mean().item(), mean);
  const std::vector<double> kernel = model.parameter("gated_unit/kernel").values();
  fit(model, x, std::vector{0.0}, {.epochs = 1});
  EXPECT_NE(model.parameter("gated_unit/kernel").values(), kernel);
}

TEST_F(Examples, AnEstimatorWithItsOwnTrunkSearchesCalibratesAndLoads) {
  const auto printed = run_example("own_trunk");
  EXPECT_NEAR(printed.at("mean"), 70 - 5 * 0.4, 0.6);
  // Noise of deviation 1 has 90% within ±1.645.
  EXPECT_NEAR(printed.at("width"), 2 * 1.645, 0.8);
  const Estimator loaded = Estimator::load(folder / "sales.h5");
  EXPECT_GT(loaded.candidates().size(), 1);
  EXPECT_EQ(loaded.model().parameter("member_0/embedding/embeddings").shape(), (Shape{11, 4}));
  EXPECT_EQ(loaded.predict(Table({{"price", {0.4}}, {.name = "shop", .texts = {"shop 7"}}})).mean().item(),
            printed.at("mean"));
}

TEST_F(Examples, ATableWithCategoriesIsServedByNameWithoutAllocation) {
  const auto printed = run_example("serve_by_name");
  EXPECT_NEAR(printed.at("by_air"), 2 + 1, 0.2);
  EXPECT_NEAR(printed.at("unweighed"), 10 + 3, 0.2);
  EXPECT_EQ(printed.at("rail_is_unseen"), 1);
  EXPECT_EQ(printed.at("allocations"), 0);
  EXPECT_GT(printed.at("allocations_before"), 0);
}

TEST_F(Examples, AProgramWritesTheToolsReportAndPredictions) {
  const std::string poses = source_file("examples/data/robot_arm.csv");
  EXPECT_TRUE(std::isfinite(run_example("write_report", poses).at("nll")));
  EXPECT_TRUE(contains(read_file(folder / "elbow.html"), {"elbow</h1>", "<svg", "PIT histogram"}));
  const std::string csv = read_file(folder / "elbow.csv");
  EXPECT_EQ(std::ranges::count(csv, '\n'), 501);
  EXPECT_TRUE(run({built_file("mixden"), "predict", folder / "elbow.h5", poses, "--modes", "2"}).out.starts_with(csv));
}

/// Each line without its indentation, and no empty ones.
std::string unindented(const std::string& text) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines >> std::ws, line);) result.append(line).push_back('\n');
  return result;
}

TEST(Tutorial, EachBlockOfCodeIsAnExcerptOfAnExample) {
  std::string programs;
  for (const char* name : {"demand_forecast.cpp", "control_loop.cpp", "testing/rayleigh_test.cpp", "claims_report.cpp"})
    programs += unindented(read_file(std::filesystem::path(source_file("examples")) / name));
  const std::string page = read_file(source_file("docs/tutorial.md"));
  const std::string fence = "```cpp\n";
  ASSERT_TRUE(contains(page, {fence}));
  for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
    at += fence.size();
    const std::string block = unindented(page.substr(at, page.find("```", at) - at));
    EXPECT_NE(programs.find(block), std::string::npos) << block;
  }
}

TEST_F(Examples, TheDemandForecastCoversAndUsesThePromotions) {
  const auto printed = run_example("demand_forecast");
  // Of 1260 values, so with an error of 0.011. An interval of counts includes its ends, and covers a little more.
  EXPECT_NEAR(printed.at("coverage"), 0.82, 0.05);
  EXPECT_LT(printed.at("loss"), 0.5 * printed.at("naive_loss"));
  // The first shop sells 10 on a Monday, or 15 with a promotion; and in two weeks 160, or at most 240.
  EXPECT_LT(printed.at("first_low"), 15);
  EXPECT_GT(printed.at("first_high"), 10);
  EXPECT_GT(printed.at("stock"), 160 + 1.645 * std::sqrt(160));
  EXPECT_LT(printed.at("stock"), 260);
  EXPECT_TRUE(contains(read_file(folder / "demand.html"), {"Backtest of units"}));
}

TEST_F(Examples, TheClaimsReportKnowsHowOftenAndWhyPoliciesClaim) {
  const auto printed = run_example("claims_report");
  // The simulation's mean over ages. The share among 8000 rows has an error of 0.004.
  EXPECT_NEAR(printed.at("chance_of_a_claim"), 0.05 + 0.3 / 4 * (1 - std::exp(-4)), 0.015);
  EXPECT_EQ(printed.at("beats_baseline"), 1);
  EXPECT_LT(printed.at("colour"), std::min(printed.at("age"), printed.at("value")) / 4);
  EXPECT_TRUE(contains(read_file(folder / "claims.html"), {"Motor claims", "Totals by tenth", "What drives amount"}));
}

TEST_F(Examples, TheControlLoopsModeReachesTheGoalAndItsMeanMisses) {
  const auto printed = run_example("control_loop", source_file("examples/data/robot_arm.csv"));
  // The recorded positions have noise of 0.01.
  EXPECT_LT(printed.at("median_miss_of_mode"), 0.01);
  EXPECT_LT(printed.at("worst_miss_of_mode"), 0.03);
  EXPECT_GT(printed.at("median_miss_of_mean"), 0.2);

  // The law of cosines gives the elbow's angle, but for its sign, and the shoulder's follows.
  Predictor::Workspace workspace{Predictor(load(folder / "arm.h5"))};
  const Predictor::Answer angles = workspace.mode(std::array{0.7, 0.7});
  const double elbow = std::copysign(std::acos((0.98 - 0.64 - 0.25) / (2 * 0.8 * 0.5)), angles[1]);
  const double shoulder = std::numbers::pi / 4 - std::atan2(0.5 * std::sin(elbow), 0.8 + 0.5 * std::cos(elbow));
  EXPECT_TRUE(all_near({angles[0], angles[1]}, {shoulder, elbow}, 0.03));
}

TEST_F(Examples, TheJointOfMixturesPredictsTheSameBitsAndTrainsOn) {
  const auto printed = run_example("joint_of_mixtures");
  Model model = load(folder / "joint.h5");
  const std::vector<float> x{0.25F};
  EXPECT_EQ(model.predict(x).quantile(0.75).at(0, 7), printed.at("upper_quartile"));
  EXPECT_NEAR(printed.at("upper_quartile"), 1.25, 0.1);
  EXPECT_EQ(history_of(model)["val_loss"].back(), printed.at("val_loss"));

  const std::vector<float> y(20, 0.25F);
  const double before = model.log_prob(x, Rows(y, 20)).item();
  EXPECT_EQ(fit(model, x, Rows(y, 20), {.epochs = 20}).epochs(), 60);
  EXPECT_GT(model.log_prob(x, Rows(y, 20)).item(), before + 20);
}

TEST_F(Examples, AFamilyOfOnesOwnAnswersQueriesWithoutItsDefinition) {
  const auto printed = run_example("own_family");
  const Distribution prediction = load(folder / "shares.h5").predict(std::vector{0.5});
  EXPECT_EQ(prediction.modes().locations.item(), printed.at("first_mode"));
  EXPECT_TRUE(all_near({printed.at("first_mode"), printed.at("second_mode"), printed.at("chance_above_half")},
                       {0.8, 0.2, 1 / (1 + std::exp(-1))}, 0.06));
  EXPECT_EQ(printed.at("intervals"), 2);
}

TEST_F(Examples, TheWalkerTakesBothBranchesAndKeepsToThem) {
  const auto printed = run_example("forking_paths");
  EXPECT_NEAR(printed.at("left"), 500, 100);
  EXPECT_NEAR(printed.at("right"), 500, 100);
  EXPECT_LT(printed.at("astray"), 30);
}

TEST_F(Examples, ChildrenInAnyContainerHaveStablePaths) {
  const auto printed = run_example("own_containers");
  const Model network = load(folder / "containers.h5");
  const std::vector<std::string> paths = paths_of(network);
  for (const char* path : {"gains/%", "gains/in%2Fout", "heads/-1/0/kernel", "heads/7/2/bias"})
    EXPECT_EQ(std::ranges::count(paths, path), 1) << path;
  EXPECT_EQ(std::ranges::count(paths, "trunk/blocks/1/0/kernel"), 1);
  EXPECT_EQ(network.part("trunk/parent").identity(), network.identity());
  const std::vector<float> y{1, -1, 0, 0, -1, 1, -2, 2};
  const Tensor log_prob = network.part("forecast").log_prob(std::vector<float>{-1, 0, 1, 2}, Rows(y, 2));
  EXPECT_NEAR(-Scaling::of(log_prob).mean[0], printed.at("loss"), 1e-5);
  EXPECT_TRUE(throws([&] { network.predict(y); }, {"part(name)", "\"forecast\""}));

  const std::string first_run = read_file(folder / "containers.h5");
  run_example("own_containers");
  EXPECT_TRUE(read_file(folder / "containers.h5") == first_run);
}

TEST_F(Examples, ALoadedEstimatorsLoggerCarriesOnInTheSameRun) {
  const auto printed = run_example("estimator_with_logger");
  Estimator estimator = Estimator::load(folder / "estimator.h5");
  EXPECT_EQ(estimator.predict(Table({{"hour", {12.0}}})).mean().item(), printed.at("mean_at_noon"));
  EXPECT_EQ(printed.at("epochs"), 7);
  const History history = estimator.partial_fit(Table({{"hour", {3.0}}, {"load", {560.0}}}), 3,
                                                {.callbacks = {TensorBoard(folder / "logs")}});

  if (!python()) GTEST_SKIP() << "run scripts/python-tools";
  const Outcome read = run({*python(), source_file("tests/python/read_events.py"), folder / "logs"});
  ASSERT_EQ(read.status, 0) << read.err;
  // Five epochs of three batches, then three of one.
  const std::array steps{3, 6, 9, 12, 15, 16, 17, 18};
  detail::Json expected;
  for (std::size_t epoch = 0; epoch < steps.size(); ++epoch)
    expected.push_back({steps[epoch], static_cast<float>(history["loss"].at(epoch))});
  EXPECT_EQ(detail::Json::parse(read.out)["loss"], expected);
}

TEST_F(Examples, SeveralOptimizersAreSavedWithAllTheirStateAndNoGradients) {
  const auto printed = run_example("several_optimizers");
  std::vector<std::string> arrays;
  for (const auto& [path, entry] : detail::read_archive(folder / "optimizers.h5").entries) {
    if (entry.parameter() && path.ends_with("kernel") != (path.find("kernel/") != std::string::npos))
      arrays.push_back(path);
  }
  const std::string parts = "model/.training/optimizer/parts/";
  EXPECT_EQ(arrays,
            (std::vector<std::string>{parts + "fast/slots/head/kernel/m", parts + "fast/slots/head/kernel/v",
                                      parts + "slow/slots/trunk/kernel/m", "model/head/kernel", "model/trunk/kernel"}));

  Model model = load(folder / "optimizers.h5");
  EXPECT_EQ(optimizer_of(model)->part("slow").steps(), 12);
  std::vector<float> x;
  std::vector<float> y;
  for (int i = 0; i < 100; ++i) {
    x.push_back(static_cast<float>(i) / 64);
    y.push_back(static_cast<float>(i % 7) / 8);
  }
  EXPECT_EQ(fit(model, x, y, {.epochs = 2})["loss"].back(), printed.at("loss_after_5_epochs"));
}

/// The example's curve, at points between those that it trained on.
std::vector<double> curve(int count) {
  std::vector<double> points;
  for (int i = 0; i < count; ++i) {
    for (int turns = 1; turns <= 4; ++turns) {
      const double angle = 2 * std::numbers::pi * turns * (i + 0.5) / count;
      points.insert(points.end(), {std::cos(angle), std::sin(angle)});
    }
  }
  return points;
}

/// The share of each point's ten nearest in the embedding that are among its ten nearest along the curve.
double neighbours_kept(const Tensor& embedding) {
  const Rows z(embedding);
  const int count = static_cast<int>(z.rows());
  int kept = 0;
  for (int i = 0; i < count; ++i) {
    std::vector<std::pair<double, int>> others;
    for (int ahead = 1; ahead < count; ++ahead) {
      const int j = (i + ahead) % count;
      others.emplace_back(std::hypot(z(i, 0) - z(j, 0), z(i, 1) - z(j, 1)), std::min(ahead, count - ahead));
    }
    std::ranges::sort(others);
    for (int k = 0; k < 10; ++k) kept += others[k].second <= 5 ? 1 : 0;
  }
  return kept / (10.0 * count);
}

TEST_F(Examples, TheEmbeddingKeepsNeighboursTogetherAndItsPartsStayShared) {
  const auto printed = run_example("parametric_embedding");
  Model whole = load(folder / "whole.h5");
  const Model encoder = load(folder / "encoder.h5");
  const std::vector<double> values = curve(200);
  const Rows points(values, 8);
  const Tensor embedding = encoder.run(points).tensor();
  Model untrained = Sequential{Input(8), Dense(64, elu), Dense(2)};
  EXPECT_GT(neighbours_kept(embedding), 0.85);
  EXPECT_LT(neighbours_kept(untrained.run(points).tensor()), 0.75);

  EXPECT_EQ(whole.part("encoder").run(points).tensor().values(), embedding.values());
  EXPECT_EQ(whole.run({points, points})["reconstruction"].tensor().values(),
            load(folder / "decoder.h5").run(embedding).tensor().values());
  EXPECT_EQ(history_of(whole)["loss"].back(), printed.at("last_loss"));
  EXPECT_EQ(history_of(whole)["edge_loss"].size(), 200);

  fit(whole, {points, points}, points,
      {.epochs = 1, .loss = losses::weighted({{"reconstruction", losses::squared_error()}})});
  const Tensor moved = whole.part("encoder").run(points).tensor();
  EXPECT_NE(moved.values(), embedding.values());
  EXPECT_EQ(whole.run({points, points})["reconstruction"].tensor().values(),
            whole.part("decoder").run(moved).tensor().values());
}

TEST_F(Examples, TheEmbeddingTrainsOnTenRows) {
  // Five points give ten pairs, and a batch has 64.
  const auto printed = run_example("parametric_embedding", "5");
  EXPECT_EQ(optimizer_of(load(folder / "whole.h5"))->steps(), 200);
  EXPECT_LT(printed.at("last_loss"), 0.6 * printed.at("first_loss"));
}

TEST_F(Examples, TheAutoencodersFunctionsAreCalledFromTheFileAlone) {
  const auto printed = run_example("variational_autoencoder");
  // No bound can beat the entropy of eight images, and pixels on their own need 9 nats.
  EXPECT_GT(printed.at("loss"), std::log(8));
  EXPECT_LT(printed.at("loss"), 4);

  expect_trained_autoencoder(folder / "autoencoder.h5", 4000);
}

}  // namespace
}  // namespace mixden::test

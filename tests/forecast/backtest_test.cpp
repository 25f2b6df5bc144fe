#include "cli/tool.hpp"
#include "forecast/dependence.hpp"
#include "forecast/series.hpp"

namespace mixden::test {
namespace {

TEST(Backtest, ScoresAsTheFormulasDo) {
  // Each value is 2 above that of a season before.
  const Table table = panel(2, 24, [](int id, int t) { return 100.5 * (id + 1) + 0.5 * t + 10 * (t % 4); });
  ForecasterOptions options = quick(6);
  options.season = 4;
  const Backtest result = backtest(options, table, {.windows = 2});
  EXPECT_EQ(result.origins, (Words{"11", "17"}));
  EXPECT_EQ(result.overall.values, 24);
  EXPECT_EQ(result.totals.values, 4);
  EXPECT_DOUBLE_EQ(result.steps.at(3).naive.mase, 1);
  EXPECT_DOUBLE_EQ(result.steps.at(4).naive.mase, 2);

  double loss = 0, size = 0, inside = 0, error = 0;
  for (std::size_t row = 0; row < 24; ++row) {
    const auto at = [&](const std::string& name) { return result.forecasts.column(name).numbers.at(row); };
    const auto id = static_cast<std::size_t>(std::stoi(result.forecasts.column("id").texts[row]));
    const double y = table.column("y").values[24 * id + static_cast<std::size_t>(at("t"))];
    EXPECT_EQ(at("t"), 11 + 6 * (at("window") - 1) + at("step"));
    for (int k = 1; k <= 9; ++k) {
      const double miss = y - at(fmt::format("y_q0.{}", k));
      loss += 2 * std::max(0.1 * k * miss, (0.1 * k - 1) * miss) / 9;
    }
    size += y;
    inside += at("y_q0.1") <= y && y <= at("y_q0.9") ? 1 : 0;
    error += std::abs(y - at("y_q0.5"));
  }
  EXPECT_NEAR(result.overall.model.wql, loss / size, 1e-12);
  EXPECT_NEAR(result.overall.model.mase, error / 24 / 2, 1e-12);
  EXPECT_DOUBLE_EQ(result.overall.model.coverage, inside / 24);
  EXPECT_TRUE(throws<DataError>([&] { backtest(options, table, {.windows = 4}); }, {"24 steps", "too few"}));
}

TEST(Backtest, IntervalsHoldForStepsAndTotalsOfSmoothAndNoisySeries) {
  Generator random{1};
  double state = 0;
  const Table table = panel(300, 90, [&](int id, int t) {
    return 0.1 + (state = (t > 0 && id % 2 == 0 ? 0.95 * state : 0) + random.normal());
  });
  const Backtest result = backtest(options_for(10, 12), table);
  EXPECT_NEAR(result.overall.model.coverage, 0.8, 0.03);
  // Of 900 totals, so with an error of 0.013.
  EXPECT_NEAR(result.totals.model.coverage, 0.8, 0.05);
  EXPECT_LT(result.overall.model.wql, 0.9 * result.overall.naive.wql);
}

TEST(Dependence, RecoversTheCorrelationOfScores) {
  Generator random{1};
  std::vector<detail::ScoredWindow> windows(4000, {0, 0.02, {}});
  for (detail::ScoredWindow& window : windows) {
    double state = random.normal();
    for (int k = 0; k < 6; ++k) window.scores.push_back({state = 0.8 * state + 0.6 * random.normal(), 0});
  }
  const auto dependence = detail::Dependence::learn(windows, {0, 1, 2, 3, 4, 5}, 1);
  std::vector<double> path(6), products(6);
  for (int draw = 0; draw < 20'000; ++draw) {
    dependence.draw(0, 1, random, path);
    for (int k = 0; k < 6; ++k) products[k] += path[0] * path[k] / 20'000;
  }
  for (int k = 0; k < 6; ++k) EXPECT_NEAR(products[k], std::pow(0.8, k), 0.05);
}

class SeriesCommands : public ::testing::Test {
 protected:
  SeriesCommands() {
    std::string text = "shop,month,units\n";
    for (int k = 0; k < 72; ++k)
      text +=
          fmt::format("{},{}-{:02}-01,{}\n", k < 36 ? "=SUM(A1)" : "<b>b</b>", 2021 + k % 36 / 12, k % 12 + 1, k % 7);
    data = folder.write("sales.csv", text);
  }

  Folder folder;
  std::string data;
  std::string model = folder / "model.h5";
  Words roles{"--target", "units", "--time", "month", "--series", "shop", "--horizon", "2"};
  Words small{"--epochs", "1", "--hidden", "4", "--ensemble", "1", "--threads", "1"};
};

TEST_F(SeriesCommands, FitAndForecast) {
  const Outcome fit = succeed(Words{"fit", data, "--output", model} + roles + small);
  EXPECT_TRUE(contains(fit.err, {"counts", "1 month", "season of 12"}));
  const std::string steps = output_of({"forecast", model, data, "--quantiles", "0.1,0.9"});
  EXPECT_TRUE(steps.starts_with("shop,month,units_mean,units_stddev,units_q0.1,units_q0.9\n<b>b</b>,2024-01-01,"));
  EXPECT_TRUE(contains(steps, {"'=SUM(A1),2024-02-01,"}));
  EXPECT_EQ(table_of(output_of({"forecast", model, data, "--paths", "3"})).names(),
            (Words{"shop", "month", "path", "units"}));
  succeed({"forecast", model, data, "--total", "--output", folder / "totals.csv"});
  EXPECT_EQ(read_table(folder / "totals.csv").rows(), 2);
  EXPECT_TRUE(contains(output_of({"inspect", model}), {"Forecasts \"units\" for 2 step(s)"}));
  EXPECT_TRUE(fails(1, {"predict", model, data}, {"mixden forecast"}));
  EXPECT_TRUE(fails(1, {"export", model, "--output", folder / "model.onnx"}, {"forecaster"}));
  EXPECT_TRUE(fails(2, {"forecast", model, data, "--horizon", "3"}, {"at most the 2"}));
}

TEST_F(SeriesCommands, Backtest) {
  const Json scores = detail::parse_json(
      output_of(Words{"backtest", data, "--json", "--report", folder / "report.html"} + roles + small), "the scores");
  EXPECT_EQ(scores["origins"], Json({"2023-06-01", "2023-08-01", "2023-10-01"}));
  EXPECT_EQ(scores["steps"][1]["values"], 6);
  EXPECT_GT(scores["naive"]["wql"], 0);
  const std::string page = read_file(folder / "report.html");
  EXPECT_TRUE(contains(page, {"&#60;b&#62;b", "<svg", "seasonal naive"}));
  EXPECT_EQ(page.find("<b>"), std::string::npos);
  EXPECT_TRUE(fails(2, Words{"backtest", data, "--report", data} + roles, {"sales.csv"}));
}

TEST_F(SeriesCommands, OptionsThatDoNotApplyAreRefused) {
  const Words fit{"fit", data, "--output", model};
  EXPECT_TRUE(fails(2, fit + roles + Words{"--family", "gamma"}, {"--family", "--horizon"}));
  EXPECT_TRUE(fails(2, fit + Words{"--target", "units", "--series", "shop"}, {"--horizon"}));
  EXPECT_TRUE(fails(2, fit + Words{"--target", "units", "--horizon", "2"}, {"--time"}));
}

}  // namespace
}  // namespace mixden::test

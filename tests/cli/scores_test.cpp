#include <fmt/core.h>

#include <cmath>

#include "cli/tool.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

std::size_t count_of(const std::string& text, std::string_view phrase) {
  std::size_t count = 0;
  for (std::size_t at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1)) ++count;
  return count;
}

class Scores : public ::testing::Test {
 protected:
  std::string fork_file(const std::string& name, std::size_t rows, std::uint64_t seed,
                        const std::string& header = "x,y") const {
    const Forked data(rows, seed);
    std::string text = header + "\n";
    for (std::size_t row = 0; row < rows; ++row) text += fmt::format("{},{}\n", data.x[row], data.y[row]);
    return folder.write(name, text);
  }

  Outcome fit(const std::string& data, const std::string& target, const Words& more = {}) const {
    return succeed(Words{"fit", data, "--target", target, "--output", model, "--hidden", "8", "--epochs", "40"} + more);
  }

  std::string report_on(const std::string& data) const {
    succeed({"evaluate", model, data, "--report", folder / "report.html"});
    return read_file(folder / "report.html");
  }

  Folder folder;
  std::string model = folder / "m.h5";
  std::string train = fork_file("train.csv", 1000, 1);
  std::string test = fork_file("test.csv", 300, 2);
};

TEST_F(Scores, EvaluatePrintsTheLibrarysScores) {
  fit(train, "y");
  const Evaluation expected = Estimator::load(model).evaluate(read_table(test), {.levels = {0.7}});
  const Json json = Json::parse(output_of({"evaluate", model, test, "--json", "--levels", "0.7"}));
  EXPECT_EQ(json["nll"], expected.nll);
  EXPECT_EQ(json["crps"], *expected.targets[0].crps);
  EXPECT_EQ(json["targets"]["y"]["rmse"], *expected.targets[0].rmse);
  EXPECT_EQ(json["intervals"][0]["coverage"], expected.targets[0].intervals[0].coverage);
  EXPECT_EQ(json["pit"]["p_value"], expected.targets[0].pit.p_value);
  EXPECT_TRUE(contains(output_of({"evaluate", model, test}), {fmt::format("{:.6f}", expected.nll), "CRPS", "90%"}));
  EXPECT_EQ(run_mixden({"evaluate", model, test, "--levels", "90"}).status, 2);
}

TEST_F(Scores, ACalibratedEnsembleGivesIntervalsRegionsAndItsUncertainty) {
  fit(train, "y", {"--ensemble", "1"});
  EXPECT_TRUE(fails(1, {"predict", model, test, "--uncertainty"}, {"--uncertainty", "fit "}));
  fit(train, "y", {"--ensemble", "3", "--conformal", "0.4"});
  const std::string row = folder.write("row.csv", "x\n0.9\n");
  const Json json = Json::parse(
      output_of({"predict", model, row, "--json", "--intervals", "0.9", "--regions", "0.9", "--uncertainty"}));
  EXPECT_NEAR(std::hypot(json["y_noise"].get<double>(), json["y_disagreement"].get<double>()), json["y_stddev"], 1e-6);
  EXPECT_EQ(json["y_high0.9"], conformal_interval(load(model), std::vector{0.9}, 0.9).high.item());
  EXPECT_EQ(json["y_region0.9"].size(), 2);
  EXPECT_EQ(json["distribution"]["components"].size(), 3);
  EXPECT_TRUE(contains(output_of({"predict", model, row, "--regions", "0.9"}), {"y_region0.9\n", ",\"[[-", "]]\"\n"}));

  // Four standard errors, from 400 calibration rows and 300 new ones.
  const Json scores = Json::parse(output_of({"evaluate", model, test, "--json", "--levels", "0.8"}));
  EXPECT_NEAR(scores["conformal_intervals"][0]["coverage"], 0.8, 4 * std::sqrt(0.16 / 400 + 0.16 / 300));
  EXPECT_EQ(Json::parse(output_of({"inspect", model, "--json"}))["ensemble"], 3);
}

TEST_F(Scores, WithoutCalibrationAnIntervalLiesBetweenTheModelsQuantiles) {
  fit(train, "y");
  const Outcome outcome =
      succeed({"predict", model, "-", "--json", "--intervals", "0.5", "--quantiles", "0.25,0.75"}, "x\n0.9\n");
  const Json json = Json::parse(outcome.out);
  EXPECT_EQ(json["y_low0.5"], json["y_q0.25"]);
  EXPECT_EQ(json["y_high0.5"], json["y_q0.75"]);
  EXPECT_TRUE(contains(outcome.err, {"the model's own", "--conformal"}));
}

TEST_F(Scores, ASearchPrintsWhatItCompared) {
  const Outcome outcome = fit(train, "y", {"--components", "auto", "--family", "auto"});
  EXPECT_TRUE(contains(outcome.err, {"student_t", "chosen\n", " ± "}));
  EXPECT_GE(Json::parse(output_of({"inspect", model, "--json"}))["components"], 2);
  EXPECT_EQ(fit(train, "y", {"--components", "auto"}).err.find("student_t"), std::string::npos);
}

TEST_F(Scores, CrossValidateScoresEveryRow) {
  const Json json =
      Json::parse(output_of({"cross-validate", train, "--target", "y", "--epochs", "2", "--folds", "3", "--json"}));
  EXPECT_EQ(json["rows"], 1000);
  EXPECT_EQ(json["fold_nlls"],
            Json(cross_validate({.targets = {"y"}, .epochs = 2}, read_table(train), {.folds = 3}).fold_nlls));
}

TEST_F(Scores, TheReportStandsAloneAndKeepsMarkupAsText) {
  const std::string data = fork_file("<b>.csv", 200, 1, "<img src=x onerror=f()>,</svg><script>a&'b</script>");
  fit(data, "</svg><script>a&'b</script>");
  const std::string page = report_on(data);
  EXPECT_TRUE(contains(
      page, {"&#60;img src=x onerror=f()&#62;", "a&#38;&#39;b", "&#60;b&#62;.csv", "Predicted density over the data",
             "Single rows", "PIT histogram", "Coverage against level", "Use of the components", "Training"}));
  for (const char* absent : {"<img", "<script", "<b>", "href", "url(", "nan", "inf"})
    EXPECT_EQ(count_of(page, absent), 0) << absent;
  EXPECT_EQ(count_of(page, "<svg"), count_of(page, "</svg>"));
  EXPECT_EQ(count_of(page, "<figure"), count_of(page, "<figcaption>"));
}

TEST_F(Scores, TheReportDoesNotGrowWithTheRows) {
  fit(train, "y");
  const std::size_t size = report_on(fork_file("some.csv", 3000, 3)).size();
  EXPECT_LT(report_on(fork_file("many.csv", 40'000, 3)).size(), size * 11 / 10);
  EXPECT_TRUE(contains(report_on(fork_file("one.csv", 1, 3)), {"PIT histogram"}));
}

TEST_F(Scores, TheReportPlotsEachKindOfTarget) {
  std::string text = "a,b,count,angle\n";
  for (int row = 0; row < 60; ++row) text += fmt::format("{},{},{},{}\n", row, row % 7, row % 3, std::sin(row) * 3);
  const std::string data = folder.write("kinds.csv", text);
  for (const auto& [target, family] : {std::pair{"count", "poisson"},
                                       {"count", "categorical"},
                                       {"count", "hurdle_gamma"},
                                       {"angle", "von_mises"},
                                       {"count,angle", "normal"}}) {
    fit(data, target, {"--family", family, "--features", "a,b"});
    const std::string page = report_on(data);
    EXPECT_EQ(count_of(page, "<h3>PIT histogram") + count_of(page, "<h3>Reliability"), count_of(target, ",") + 1)
        << family;
    EXPECT_EQ(count_of(page, "nan"), 0) << family;
  }
}

TEST_F(Scores, TheReportNamesTheClasses) {
  std::string text = "x,kind\n";
  for (int row = 0; row < 40; ++row) text += fmt::format("{},{}\n", std::sin(row), row % 2 == 0 ? "<a>" : "b");
  const std::string data = folder.write("classes.csv", text);
  fit(data, "kind");
  EXPECT_TRUE(contains(report_on(data), {"<th>&#60;a&#62;</th><th>b</th>", "accuracy"}));
}

TEST_F(Scores, TheReportGivesARowsLineThoughOthersAreLeftOut) {
  fit(train, "y");
  const std::string page = report_on(folder.write("gaps.csv", "x,y\n0.5,NA\n0.5,0.5\n0.5,NA\n0.5,9\n"));
  EXPECT_TRUE(contains(page, {"A good one: line 3", "The worst shown: line 5"}));
}

TEST_F(Scores, TheReportOverwritesNoInput) {
  fit(train, "y");
  for (const std::string& input : {model, test}) {
    const std::string before = read_file(input);
    EXPECT_EQ(run_mixden({"evaluate", model, test, "--report", input}).status, 2);
    EXPECT_TRUE(read_file(input) == before);
  }
}

}  // namespace
}  // namespace mixden::test

#include <fmt/core.h>

#include <cmath>

#include "cli/tool.hpp"
#include "mixden/random.hpp"

namespace mixden::test {
namespace {

class Answers : public ::testing::Test {
 protected:
  /// Risk raises the chance of a claim, and the amounts have a long tail.
  std::string policies(const std::string& name, int rows, std::uint64_t seed) const {
    Generator random{seed};
    std::string text = "risk,<i>zone,day,amount,claimed,grade\n";
    for (int row = 0; row < rows; ++row) {
      const double risk = random.uniform();
      const bool claimed = random.uniform() < 0.4 * risk;
      const double grade = risk + 0.2 * random.normal();
      text += fmt::format("{},{},2024-0{}-1{},{},{:d},{}\n", risk, row % 2 == 0 ? "<b>north" : "south", 1 + row % 9,
                          row % 7, claimed ? std::exp(7 + 1.2 * random.normal()) : 0, claimed,
                          grade < 0.3   ? "<a>"
                          : grade < 0.7 ? "=b"
                                        : "c");
    }
    return folder.write(name, text);
  }

  Words fitting(const std::string& target) const {
    return {train,      "--target", target,       "--features", "risk,<i>zone,day", "--hidden", "8",
            "--epochs", "20",       "--ensemble", "2"};
  }
  void fit(const std::string& target, const Words& more = {}) const {
    succeed(Words{"fit"} + fitting(target) + Words{"--output", model} + more);
  }
  Json json_of(const Words& arguments) const { return Json::parse(output_of(arguments + Words{"--json"})); }

  std::string report_on(const std::string& data) const {
    succeed({"evaluate", model, data, "--report", folder / "report.html"});
    std::string page = read_file(folder / "report.html");
    for (const char* absent : {"<i>", "<b>", "<a>", "nan", ">inf", "-inf"})
      EXPECT_EQ(page.find(absent), std::string::npos) << absent;
    return page;
  }

  Folder folder;
  std::string model = folder / "m.h5";
  std::string train = policies("train.csv", 2000, 1);
  std::string test = policies("test.csv", 1000, 2);
  std::string one = folder.write("one.csv", "risk,<i>zone,day\n0.5,south,2024-03-11\n");
};

TEST_F(Answers, AmountsGetTailsDriversAndABaseline) {
  fit("amount");
  const Json row =
      json_of({"predict", model, one, "--above", "-1,0,5000", "--shortfall", "0.99", "--quantiles", "0.99"});
  EXPECT_NEAR(row["amount_above-1"], 1, 1e-6);
  EXPECT_NEAR(row["amount_above0"], 0.2, 0.07);
  EXPECT_LT(row["amount_above5000"], row["amount_above0"]);
  EXPECT_GT(row["amount_shortfall0.99"], row["amount_q0.99"]);
  EXPECT_TRUE(fails(2, {"predict", model, one, "--shortfall", "99"}, {"shortfall", "between 0 and 1"}));

  const Json first = json_of({"explain", model, test})["features"][0];
  EXPECT_EQ(first["name"], "risk");
  for (const char* key : {"score", "centre", "spread", "tail"}) EXPECT_GT(first[key].get<double>(), 0) << key;
  const Json parts = json_of({"explain", model, test, "--row", "7"});
  double sum = parts["typical"]["centre"];
  for (const Json& feature : parts["features"]) sum += feature["centre"].get<double>();
  EXPECT_NEAR(sum, parts["prediction"]["centre"], 1e-6);
  EXPECT_TRUE(fails(1, {"explain", model, test, "--row", "1000"}, {"no row 1000"}));
  EXPECT_TRUE(fails(2, {"explain", model, test, "--quantile", "2"}, {"quantile is 2"}));

  EXPECT_TRUE(
      contains(report_on(test), {"its baseline", "Totals by tenth", "The tails", "above 99%", "scale is logarithmic",
                                 "What drives amount", "The spread along each feature", "% on 0"}));
  const Json folds = json_of(Words{"cross-validate"} + fitting("amount") + Words{"--folds", "2"});
  for (const Json& scores : {json_of({"evaluate", model, test}), folds}) {
    // A fifth of the rows claim: the entropy of that, and a fifth of the log-normal's. The error is about 0.12.
    EXPECT_NEAR(scores["baseline"]["nll"], 0.5004 + 0.2 * (7 + std::log(1.2) + 1.4189), 0.5);
    EXPECT_GT(scores["baseline"]["crps"].get<double>(), 0);
  }
}

TEST_F(Answers, ClassesGetConformalSets) {
  for (const std::string target : {"grade", "claimed"}) {
    fit(target, {"--conformal", "0.3"});
    const Json scores = json_of({"evaluate", model, test, "--levels", "0.9"});
    // From 600 calibration rows and 1000 new ones.
    EXPECT_NEAR(scores["conformal_sets"][0]["coverage"], 0.9, 4 * std::sqrt(0.09 / 600 + 0.09 / 1000)) << target;
    EXPECT_GT(scores["auc"], 0.6);
    EXPECT_EQ(scores["baseline"]["is_beaten"], true);
    EXPECT_EQ(json_of({"predict", model, one, "--intervals", "0.9"})[target + "_set0.9"][0],
              target == "grade" ? "=b" : "0");
    EXPECT_TRUE(contains(output_of({"evaluate", model, test}), {"AUC", "Brier", "Conformal sets", "Confusion matrix"}));
    EXPECT_TRUE(contains(report_on(test), {"Reliability", "Confusion matrix", "Conformal sets of classes"}));
  }
  fit("grade");
  EXPECT_TRUE(contains(output_of({"predict", model, one, "--regions", "0.9"}), {"grade_set0.9\n", ",\"[\"\"=b\"\""}));
  EXPECT_TRUE(fails(1, {"predict", model, one, "--above", "1"}, {"--above", "classes"}));
}

TEST_F(Answers, TheReportCarriesTheFitsWarnings) {
  fit("amount", {"--family", "normal"});
  EXPECT_TRUE(contains(report_on(test), {"The fit warned: "}));
}

TEST_F(Answers, AFileOfTheFirstReleaseIsExplainedAndCompared) {
  model = source_file("tests/frozen/format_1/estimator.h5");
  Generator random{1};
  std::string text = "size,colour,day,price,grade\n";
  for (int row = 0; row < 100; ++row) {
    text += fmt::format("{},{},2021-03-1{},{},{}\n", row % 9 == 0 ? "" : std::to_string(random.normal()),
                        row % 2 == 0 ? "red" : "blue", row % 7, 10 + random.normal(), row % 3 == 0 ? "good" : "poor");
  }
  const std::string data = folder.write("old.csv", text);
  EXPECT_EQ(json_of({"evaluate", model, data})["baseline"]["is_cross_fitted"], true);
  EXPECT_TRUE(contains(output_of({"explain", model, data, "--json", "--target", "grade"}),
                       {"\"red\"", "(missing)", "2021-03-1", "probabilities"}));
  EXPECT_TRUE(contains(report_on(data), {"What drives price", "What drives grade"}));
}

}  // namespace
}  // namespace mixden::test

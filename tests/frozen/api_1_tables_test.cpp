// Programs against release 1.0.0: tables, estimators, scores and the command line. Never edit them to suit a change.
#include <gmock/gmock.h>

#include <mixden/mixden.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/process.hpp"

namespace {

namespace md = mixden;
using Json = nlohmann::json;
using ::testing::HasSubstr;
using Values = std::vector<double>;
using Words = std::vector<std::string>;

class Api1Tables : public ::testing::Test {
 protected:
  /// y = 2x with noise of 0.1.
  Api1Tables() {
    std::ostringstream text;
    text << "x,code,one,zero,y\n";
    md::Generator generator{1};
    for (int row = 0; row < 300; ++row) {
      const double x = generator.uniform();
      text << x << "," << row % 2 << ",1,0," << 2 * x + 0.1 * generator.normal() << "\n";
    }
    data = folder.write("data.csv", text.str());
  }

  /// In the words, DATA and MODEL stand for those files, and @NAME for another one.
  std::string tool(const std::string& line, const std::string& input = {}, int status = 0) const {
    Words words;
    std::istringstream stream(line);
    for (std::string word; stream >> word;)
      words.push_back(word == "DATA"    ? data
                      : word == "MODEL" ? folder / "model.h5"
                      : word[0] == '@'  ? folder / word.substr(1)
                                        : word);
    const md::test::Outcome outcome = md::test::run_mixden(words, input);
    EXPECT_EQ(outcome.status, status) << line << "\n" << outcome.err;
    return outcome.out;
  }

  Words header_of(const std::string& line) const { return md::read_table(folder.write("out.csv", tool(line))).names(); }

  md::test::Folder folder;
  std::string data;
};

TEST_F(Api1Tables, Tables) {
  md::Table table({{.name = "a", .values = {1, 2, 3}}, {.name = "b", .texts = {"u", "v", "4"}}},
                  {.source = "mine", .positions = {7, 8, 9}, .unit = "line"});
  EXPECT_EQ(std::tuple(table.place(1), table.source(), table.origin().unit, table.names()),
            std::tuple("mine, line 8", "mine", "line", Words{"a", "b"}));
  table.append(table.select({0}));
  EXPECT_EQ(table.subrows(2, 2).numbers({"a"}).values(), (Values{3, 1}));
  EXPECT_TRUE(table.rows() == 4 && table.has_column("A") && table.column("b").texts[1] == "v" &&
              table.columns().size() == 2);
  EXPECT_THROW(table.numbers({"b"}), md::DataError);

  const auto source = md::open_table(folder.write("odd.txt", "title\n01,50;?\n2,5;3\n"), {.separator = ';',
                                                                                          .decimal = ',',
                                                                                          .header = false,
                                                                                          .skip = 1,
                                                                                          .encoding = "UTF-8",
                                                                                          .missing = {"?"},
                                                                                          .day_first = true,
                                                                                          .dataset = "",
                                                                                          .verbatim = {"column1"}});
  const md::Table read = md::read_table(*source);
  EXPECT_EQ(read.column("column1").values, (Values{1.5, 2.5})) << source->notes().size();
  EXPECT_EQ(read.column("column1").verbatim[0], "01,50");
}

TEST_F(Api1Tables, Estimators) {
  struct Once final : md::TableSource {
    std::optional<md::Table> next() override { return std::exchange(table, std::nullopt); }
    std::optional<md::Table> table;
  };
  const md::Table table = md::read_table(data);
  const md::EstimatorOptions options{.targets = {"y"},
                                     .features = {"x", "code"},
                                     .ignore = {},
                                     .categorical = {"code"},
                                     .missing = {"-9"},
                                     .family = "normal",
                                     .trials = "",
                                     .components = 1,
                                     .hidden = {8},
                                     .batch_size = 16,
                                     .learning_rate = 0.02,
                                     .epochs = 60,
                                     .ensemble = 1,
                                     .validation_split = 0.1,
                                     .validate_on_tail = false,
                                     .conformal = 0.1,
                                     .seed = 1,
                                     .weight = "one",
                                     .right_censored = {},
                                     .left_censored = {},
                                     .upper_bound = {}};
  md::Estimator estimator(options, {md::CsvLogger(folder / "log.csv")});
  Once source;
  source.table = table;
  Words told;
  estimator.fit(source, {.callbacks = {},
                         .resume_from = {},
                         .progress = false,
                         .threads = 1,
                         .validation = nullptr,
                         .notify = [&](const std::string& line) { told.push_back(line); },
                         .memory_bytes = 1 << 20,
                         .cluster = nullptr});
  EXPECT_FALSE(told.empty() || estimator.describe_columns().empty());
  EXPECT_TRUE(estimator.warnings().empty() && estimator.notes(table).empty() && estimator.classes(0).empty());
  const md::Candidate chosen = estimator.chosen();
  EXPECT_EQ(std::tuple(chosen.family, chosen.components), std::tuple("normal", 1))
      << chosen.dropout << chosen.decay << chosen.periodic << chosen.widening << chosen.nll << chosen.nll_error
      << estimator.candidates().size();
  EXPECT_EQ(estimator.partial_fit(table, 2).epochs(), 62);
  estimator.calibrate(table);
  estimator.save(folder / "model.h5");
  estimator.restore(folder / "model.h5");

  const md::Estimator loaded = md::Estimator::load(folder / "model.h5");
  const md::Table middle({{"x", {0.5}}, {"code", {1}}, {"y", {1}}});
  EXPECT_NEAR(loaded.predict(middle).mean().item(), 1, 0.1);
  EXPECT_NEAR(loaded.conformal_interval(middle, 0.9).low.item(), loaded.conformal_region(middle, 0.9, 0)[0][0].low,
              1e-3);
  EXPECT_EQ(loaded.log_prob(middle).item(), loaded.model().log_prob(loaded.inputs(middle), Values{1}).item());
  EXPECT_NEAR(loaded.score(table), -loaded.evaluate(table).nll, 1e-9);
  EXPECT_EQ(loaded.evaluate(*md::open_table(data), {}).rows, 300);
  EXPECT_TRUE(loaded.options().targets == Words{"y"} && loaded.callbacks().size() == 1);

  const md::Tensor x = md::Input(1);
  EXPECT_EQ(md::Estimator::from_model(md::Model(x, md::Normal(x[0], 1.0)), {"x"}, {"y"}).predict(middle).mean().item(),
            0.5);
  const md::CrossValidation folds =
      md::cross_validate(options, table, {.folds = 2, .evaluation = {}, .progress = false, .threads = 1});
  EXPECT_NEAR(folds.scores.nll, (folds.fold_nlls.at(0) + folds.fold_nlls.at(1)) / 2, 1e-9);
}

TEST(Api1, Scores) {
  const md::Uniform uniform(0.0, 2.0);
  md::Evaluator evaluator({.levels = {0.5}, .seed = 0});
  evaluator.add(uniform, Values{1, 1});
  for (const md::Evaluation& scores : {evaluator.result(), md::evaluate(uniform, Values{1, 1}, {.levels = {0.5}})}) {
    const md::TargetScores& y = scores.targets.at(0);
    EXPECT_THAT((Values{scores.nll, scores.nll_error, y.nll, y.rmse.value(), y.crps.value(), y.pinball.value(),
                        y.intervals.at(0).level, y.intervals[0].coverage, y.intervals[0].width,
                        y.quantiles.at(0).probability, y.quantiles[0].pinball}),
                ::testing::Pointwise(::testing::DoubleNear(1e-6), Values{std::log(2), 0, std::log(2), 0, 1 / 6.0,
                                                                         1 / 12.0, 0.5, 1, 1, 0.25, 0.125}));
    EXPECT_TRUE(scores.rows == 2 && y.rows == 2 && !scores.energy_score && !y.accuracy && !y.is_crps_estimated &&
                scores.notes.empty());
    EXPECT_TRUE(!y.pit.histogram.empty() && y.pit.distance > 0.4 && y.pit.p_value < 1);
    EXPECT_THAT(md::to_string(scores), HasSubstr("0.693")) << scores;
  }
}

TEST_F(Api1Tables, TheToolFitsAndPredicts) {
  folder.write("config.json", R"({"hidden": [8], "batch-size": 16})");
  tool(
      "fit DATA --target y --output MODEL --features x,code --categorical code --weight one --family normal "
      "--components 2 --ensemble 2 "
      "--epochs 60 --learning-rate 0.02 --validation-split 0.1 --conformal 0.1 --seed 1 --threads 1 --checkpoint "
      "@run.h5 --resume "
      "--log-dir @logs --config @config.json --quiet");
  const std::string brief = " --output @other.h5 --hidden 4,4 --batch-size 64 --epochs 1 ";
  tool("fit DATA --target y --ignore code --right-censored zero --validate-on-tail --components auto" + brief);
  tool("fit DATA --target y --left-censored zero --validation DATA" + brief);
  tool("fit DATA --target zero --features x --upper-bound one" + brief);
  tool("fit DATA --target code --family binomial --trials 3" + brief);
  EXPECT_THAT(header_of("predict MODEL DATA --quantiles 0.05,0.5 --modes 1 --log-prob --intervals 0.9 --regions 0.8 "
                        "--uncertainty --carry code"),
              ::testing::IsSupersetOf({"code", "y_mean", "y_stddev", "y_q0.05", "y_q0.5", "y_mode1", "log_prob",
                                       "y_low0.9", "y_high0.9", "y_region0.8", "y_noise", "y_disagreement"}));
  EXPECT_EQ(header_of("sample MODEL DATA --draws 2 --seed 1"), (Words{"row", "draw", "y"}));
  const Json row = Json::parse(tool(
      "predict MODEL - --json --separator ; --decimal comma --header --day-first --skip 1 --encoding UTF-8 --missing ?",
      "title\nx;code\n0,5;1\n"));
  EXPECT_NEAR(row.at("y_mean").get<double>(), 1, 0.1);
  const Json request{{"distribution", row.at("distribution")}, {"query", "mean"}};
  EXPECT_NEAR(Json::parse(tool("query", request.dump())).at("value").get<double>(), row["y_mean"].get<double>(), 1e-5);

  const Json scores = Json::parse(tool("evaluate MODEL DATA --json --levels 0.9 --seed 1 --report @report.html"));
  EXPECT_EQ(scores.at("rows"), 300);
  EXPECT_NEAR(scores.at("nll").get<double>(), -0.88, 0.2);
  for (const char* key :
       {"nll_error", "rmse", "crps", "pinball", "intervals", "conformal_intervals", "quantiles", "pit", "targets"})
    EXPECT_TRUE(scores.contains(key)) << key;
  EXPECT_EQ(Json::parse(tool("cross-validate DATA --target y --epochs 1 --folds 2 --json")).at("fold_nlls").size(), 2);
  EXPECT_TRUE(Json::parse(tool("inspect MODEL --json")).is_object());
}

TEST_F(Api1Tables, TheToolImportsAndHasItsExitStatuses) {
  std::filesystem::copy_file(md::test::source_file("tests/data/keras/tfp.h5"), folder / "tfp.h5");
  tool(
      "import @tfp.h5 --layout tfp-mixture-normal --components 3 --features column1,column2,column3 --target u,v "
      "--output MODEL");
  EXPECT_THAT(tool("predict MODEL - --no-header --month-first", "1,2,3\n"), HasSubstr("v_mean"));
  EXPECT_THAT(tool("--version"), HasSubstr("."));
  tool("predict MODEL @none.h5 --dataset rows", "", 1);
  tool("predict MODEL", "", 2);
}

}  // namespace

#include <fmt/core.h>

#include "cli/tool.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

class Commands : public ::testing::Test {
 protected:
  Words fit(const std::string& output) const {
    return {"fit", arm, "--target", "elbow", "--ignore", "shoulder", "--output", output};
  }

  Table table_from(const Words& arguments, const std::string& input = {}) const {
    return read_table(folder.write("out.csv", output_of(arguments, input)));
  }

  Folder folder;
  std::string arm = source_file("examples/data/robot_arm.csv");
  std::string model = folder / "m.h5";
};

TEST_F(Commands, PredictAndEvaluateGiveTheLibrarysNumbers) {
  EXPECT_EQ(output_of({"fit", arm, "--target", "shoulder,elbow", "--output", model, "--epochs", "2"}), "");
  const Table table = read_table(arm);
  const Distribution expected = load(model).predict(table.numbers({"x", "y"}));
  const Table printed = table_from({"predict", model, arm, "--quantiles", "0.1,0.975", "--log-prob"});
  EXPECT_EQ(printed.names(), (Words{"shoulder_mean", "shoulder_stddev", "shoulder_q0.1", "shoulder_q0.975",
                                    "elbow_mean", "elbow_stddev", "elbow_q0.1", "elbow_q0.975", "log_prob"}));
  EXPECT_EQ(printed.numbers({"shoulder_mean", "elbow_mean"}).values(), expected.mean().values());
  EXPECT_EQ(printed.numbers({"shoulder_q0.975", "elbow_q0.975"}).values(), expected.quantile(0.975).values());
  EXPECT_TRUE(all_near(printed.column("log_prob").values,
                       expected.log_prob(table.numbers({"shoulder", "elbow"})).values(), 1e-6));

  const Json scores = Json::parse(output_of({"evaluate", model, arm, "--json"}));
  EXPECT_EQ(scores["rows"], 2000);
  EXPECT_NEAR(scores["nll"], -Scaling::of(printed.column("log_prob").values).mean[0], 1e-12);
  // Columns are matched by name.
  EXPECT_EQ(output_of({"predict", model, "-"}, "x,y\n1,0.5\n"),
            output_of({"predict", model, "-"}, "note\ty\tx\nhi\t0.5\t1\n"));
  EXPECT_EQ(table_from({"predict", model, "-"}, "x,y\n").rows(), 0);
}

TEST_F(Commands, DrawsFromTheDefaultFitPutTheHandWhereItWasAsked) {
  succeed({"fit", arm, "--target", "shoulder,elbow", "--ensemble", "1", "--output", model});
  const std::string hands = "x,y\n0.7,0.7\n0.2,1.0\n";
  const Table draws = table_from({"sample", model, "-", "--draws", "500"}, hands);
  ASSERT_EQ(draws.names(), (Words{"row", "draw", "shoulder", "elbow"}));
  ASSERT_EQ(draws.rows(), 1000);
  int near = 0;
  int bent_up = 0;
  for (std::size_t k = 0; k < draws.rows(); ++k) {
    const double shoulder = draws.column("shoulder").values[k];
    const double elbow = draws.column("elbow").values[k];
    ASSERT_EQ(draws.column("row").values[k] * 500 + draws.column("draw").values[k], k);
    const double x = 0.8 * std::cos(shoulder) + 0.5 * std::cos(shoulder + elbow) - (k < 500 ? 0.7 : 0.2);
    const double y = 0.8 * std::sin(shoulder) + 0.5 * std::sin(shoulder + elbow) - (k < 500 ? 0.7 : 1.0);
    near += std::hypot(x, y) < 0.06 ? 1 : 0;
    bent_up += elbow > 0 ? 1 : 0;
  }
  EXPECT_GT(near, 950);
  EXPECT_NEAR(bent_up, 500, 150);
  const Words seeded{"sample", model, "-", "--draws", "3", "--seed"};
  EXPECT_EQ(output_of(seeded + Words{"10"}, hands), output_of(seeded + Words{"010"}, hands));
  EXPECT_NE(output_of(seeded + Words{"10"}, hands), output_of(seeded + Words{"11"}, hands));
}

TEST_F(Commands, TheDefaultsFitTheSpeedFlowData) {
  const auto lane = outside_file("data/lane2.txt");
  if (!lane) GTEST_SKIP() << "set MIXDEN_TEST_DATA";
  succeed({"fit", *lane, "--target", "speed", "--output", model, "--epochs", "1"});
  const Tensor all = read_table(*lane).numbers({"flow", "speed"});
  std::array<std::string, 2> parts{"flow,speed\n", "flow,speed\n"};
  for (std::size_t row = 0; row < all.rows(); ++row)
    parts[row % 5 == 4 ? 1 : 0] += fmt::format("{},{}\n", all.at(row, 0), all.at(row, 1));
  succeed({"fit", "-", "--target", "speed", "--output", model}, parts[0]);
  EXPECT_LE(Json::parse(output_of({"evaluate", model, "-", "--json"}, parts[1]))["nll"], 2.70);
}

TEST_F(Commands, TheFileIsTheSameOnAnyNumberOfThreads) {
  const auto fitted = [&](const std::string& threads, const std::string& seed) {
    succeed(fit(model) +
            Words{"--hidden", "200,200", "--batch-size", "900", "--epochs", "2", "--threads", threads, "--seed", seed});
    return read_file(model);
  };
  const std::string expected = fitted("1", "4");
  EXPECT_TRUE(fitted("2", "4") == expected);
  EXPECT_TRUE(fitted("7", "4") == expected);
  EXPECT_FALSE(fitted("1", "5") == expected);
}

TEST_F(Commands, InspectShowsTheLayersAndEntries) {
  // Each feature gives its value, whether it is unknown, and four curves of 45 knots and an information each.
  succeed(fit(model) + Words{"--epochs", "2", "--hidden", "3", "--components", "2", "--ensemble", "1"});
  EXPECT_TRUE(
      contains(output_of({"inspect", model}),
               {"Targets:  \"elbow\"", "hidden_0", "model/head/kernel  float32[3, 6]", "431 parameters", "2 epochs"}));
  const Json json = Json::parse(output_of({"inspect", model, "--json"}));
  EXPECT_EQ(json["features"], Json({"x", "y"}));
  EXPECT_EQ(json["entries"]["model/hidden_0/kernel"]["shape"], Json({12, 3}));
  EXPECT_EQ(json["history"]["val_loss"].size(), 2);

  save_weights(model, small_model());
  EXPECT_TRUE(contains(output_of({"inspect", model}), {"weights only", "model/hidden/bias"}));
  save(model, small_model());
  EXPECT_TRUE(fails(1, {"predict", model, arm}, {"no column names"}));
}

TEST_F(Commands, AConfigurationFileGivesOptionsAndTheCommandLineWins) {
  succeed(fit(model) + Words{"--epochs", "2", "--hidden", "4,5", "--batch-size", "50", "--validate-on-tail"});
  const std::string config = folder.write(
      "c.json", R"({"epochs": 9, "hidden": [4, 5], "batch_size": 50.0, "validate-on-tail": true, "target": "elbow"})");
  succeed({"fit", arm, "--config", config, "--epochs", "2", "--ignore", "shoulder", "--output", folder / "other.h5"});
  EXPECT_TRUE(read_file(folder / "other.h5") == read_file(model));
  const auto with = [&](std::string_view text) { return fit(model) + Words{"--config", folder.write("c.json", text)}; };
  EXPECT_TRUE(fails(2, with(R"({"epoch": 2})"), {"c.json", "\"epoch\" is not an option"}));
  EXPECT_TRUE(fails(2, with(R"({"epochs": 2.5})"), {"c.json", "--epochs", "2.5"}));
  EXPECT_TRUE(fails(1, with(R"({"epochs": 2, "epochs": 3})"), {"c.json", "repeats"}));
  EXPECT_TRUE(fails(1, with("{\"epochs\": "), {"c.json", "not valid JSON"}));
}

TEST_F(Commands, TheCommandLineAlsoWinsOverAnOppositeOption) {
  const std::string data = folder.write("d.csv", "1,2,3\n4,5,6\n7,8,0\n");
  const auto with = [&](std::string_view text) {
    return Words{"fit", data, "--output", model, "--epochs", "1", "--config", folder.write("c.json", text)};
  };
  const auto features = [&] { return Estimator::load(model).options().features; };
  succeed(with(R"({"no-header": true, "features": "column1"})") + Words{"--header", "--ignore", "1", "--target", "3"});
  EXPECT_EQ(features(), Words{"2"});
  succeed(with(R"({"no-header": false, "target": "3"})"));
  EXPECT_EQ(features(), (Words{"1", "2"}));
  EXPECT_TRUE(
      fails(2, with(R"({"features": "a", "ignore": "b", "target": "y"})"), {"c.json", "--features", "--ignore"}));
}

TEST_F(Commands, TheDocumentationNamesEveryOptionThatTheHelpDoes) {
  std::string pages;
  for (const char* page : {"cli", "tables", "evaluation", "explaining", "forecasting", "onnx"})
    pages += read_file(source_file(fmt::format("docs/{}.md", page)));
  for (const char* command : {"fit", "predict", "sample", "evaluate", "explain", "cross-validate", "inspect", "query",
                              "import", "export", "forecast", "backtest"}) {
    const std::string help = output_of({command, "--help"});
    for (std::size_t at = help.find("\n  --"); at != std::string::npos; at = help.find("\n  --", at + 1)) {
      const std::string option = help.substr(at + 3, help.find_first_of(" \n", at + 3) - at - 3);
      EXPECT_NE(pages.find(option), std::string::npos) << command << " " << option;
    }
  }
}

TEST_F(Commands, BadDataExitsWith1AndHarmsNoFile) {
  save(model, small_model());
  const std::string precious = read_file(model);
  const auto fit_to = [&](std::string_view text) {
    return Words{"fit", folder.write("d.csv", text), "--target", "y", "--output", model};
  };
  EXPECT_TRUE(fails(1, fit_to(""), {"d.csv is empty"}));
  EXPECT_TRUE(fails(1, fit_to("x,y\n"), {"d.csv has no rows"}));
  EXPECT_TRUE(fails(1, fit_to("x,y\n1,2\n") + Words{"--conformal", "0.2"}, {"d.csv has one row", "calibrate"}));
  EXPECT_TRUE(fails(1, fit_to("x,z\n1,2\n"), {"no column \"y\"", "\"x\", \"z\""}));
  EXPECT_TRUE(fails(1, fit_to("x,y\n1,2\noops,3\n"), {"line 3, column \"x\"", "oops"}));
  EXPECT_TRUE(
      fails(1, {"fit", folder / "absent.csv", "--target", "y", "--output", model}, {"absent.csv", "No such file"}));
  EXPECT_TRUE(fails(1, fit(folder / "absent/m.h5"), {"absent/m.h5", "No such file"}));
  EXPECT_TRUE(
      fails(1, fit(model) + Words{"--learning-rate", "1e30"}, {"training failed in epoch 1, step", "learning rate"}));
  EXPECT_TRUE(fails(1, {"predict", arm, arm}, {"robot_arm.csv", "not an HDF5 file"}));
  EXPECT_TRUE(read_file(model) == precious);
}

TEST_F(Commands, BadUsageExitsWith2) {
  const std::string data = folder.write("d.csv", "x,y\n1,2\n");
  std::filesystem::create_symlink(data, folder / "link");
  EXPECT_TRUE(fails(2, {}, {"Usage"}));
  EXPECT_TRUE(fails(2, {"train"}, {"train"}));
  EXPECT_TRUE(fails(2, {"fit", arm, "--output", model}, {"--target"}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--epochs", "0"}, {"mixden: --epochs"}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--seed", "-1"}, {"--seed"}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--family", "norml"}, {"\"norml\"", "from normal, "}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--encoding", "klingon"}, {"\"klingon\"", "encoding"}));
  EXPECT_TRUE(fails(2, {"predict", model, arm, "--separator", "\""}, {"separator"}));
  EXPECT_TRUE(fails(2, {"predict", model, arm, "--decimal", ";"}, {"decimal"}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--features", "x"}, {"--features", "--ignore"}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--validation", data, "--validation-split", "0.1"}, {"--validation-split"}));
  EXPECT_TRUE(fails(2, {"fit", "-", "--target", "y", "--output", model, "--validation", "-"}, {"standard input"}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--resume"}, {"--checkpoint"}));
  EXPECT_TRUE(fails(2, fit(model) + Words{"--checkpoint", model}, {"different files"}));
  EXPECT_TRUE(fails(2, {"fit", data, "--target", "y", "--output", folder / "link"}, {"would overwrite the input"}));
  EXPECT_TRUE(fails(2, {"predict", model, arm, "--quantiles", "1.5"}, {"1.5"}));
  EXPECT_EQ(read_file(data), "x,y\n1,2\n");
}

TEST_F(Commands, AColumnsNameStaysTextInCsv) {
  const std::string data = folder.write("d.csv", "x,\"=cmd(\"\"a\"\")\"\n1,2\n2,4\n");
  succeed({"fit", data, "--target", "=cmd(\"a\")", "--output", model, "--epochs", "1"});
  EXPECT_TRUE(output_of({"sample", model, data, "--draws", "1"}).starts_with("row,draw,\"'=cmd(\"\"a\"\")\"\n"));
}

}  // namespace
}  // namespace mixden::test

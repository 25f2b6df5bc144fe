#include <fmt/core.h>

#include <algorithm>

#include "cli/tool.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

class Tables : public ::testing::Test {
 protected:
  Words fit(const std::string& data, const std::string& targets, const Words& more = {}) const {
    return Words{"fit", data, "--target", targets, "--output", model, "--epochs", "3"} + more;
  }

  /// Each line comes from an identifier, a day of the month, a place, a length or nothing, and a mass.
  std::string birds(std::string text, fmt::format_string<int&, int, const char*, std::string&, std::string&> line,
                    char decimal = '.') const {
    Generator random{1};
    for (int row = 1; row <= 60; ++row) {
      std::string length = row % 9 == 0 ? "" : fmt::format("{:.1f}", 40 + random.normal());
      std::string mass = fmt::format("{:.2f}", 4 + random.normal());
      for (std::string* number : {&length, &mass}) std::ranges::replace(*number, '.', decimal);
      text += fmt::format(line, row, row % 28 + 1, static_cast<const char*>(row % 3 == 0 ? "=Dream" : "Biscoe"), length,
                          mass);
    }
    return folder.write(fmt::format("birds{}.csv", text.size()), text);
  }

  Table table_from(const Outcome& outcome) const { return read_table(folder.write("out.csv", outcome.out)); }

  Folder folder;
  std::string model = folder / "m.h5";
  std::string plain = birds("id,day,island,length,mass\n", "{},2024-01-{:02},{},{},{}\n");
};

TEST_F(Tables, AnotherFormGivesTheSameModelAndPredictions) {
  EXPECT_TRUE(contains(succeed(fit(plain, "mass")).err, {"60 rows", "\"day\": a date", "\"island\": 2 categories",
                                                         "left out \"id\"", "\"length\" is missing in 6"}));
  const std::vector<double> weights = weights_of(load(model));
  const std::string expected = succeed({"predict", model, plain}).out;
  const std::string german =
      birds("Vogelzählung;;\r\n\r\nMASS ;Length;Island;Day;ID;;\r\n", "{4};{3};\"{2}\";{1:02}.01.2024;{0};;\r\n", ',');
  EXPECT_EQ(succeed({"predict", model, german}).out, expected);
  succeed(fit(german, "mass"));
  EXPECT_EQ(weights_of(load(model)), weights);
  EXPECT_EQ(succeed({"predict", model, plain}).out, expected);
}

TEST_F(Tables, CarriedCellsStayAsTheyWereAndCannotRun) {
  succeed(fit(plain, "mass", {"--features", "island"}));
  const std::string rows = "key;island;note\n007;Biscoe;\" =1+1\"\n-1,50;Bisco;\"a,\"\"b\"\"\nc\"\n";
  const Outcome outcome = succeed({"predict", model, "-", "--carry", "key,note"}, rows);
  EXPECT_TRUE(outcome.out.starts_with("key,note,mass_mean,"));
  EXPECT_TRUE(contains(outcome.out, {"\n007,' =1+1,", "\n\"-1,50\",\"a,\"\"b\"\"\nc\","}));
  EXPECT_TRUE(contains(outcome.err, {"unseen", "1 row(s)", "\"Bisco\" (did you mean \"Biscoe\"?)"}));
  const std::string json = succeed({"predict", model, "-", "--carry", "key", "--json"}, rows).out;
  EXPECT_EQ(Json::parse(json.substr(0, json.find('\n')))["key"], "007");
}

TEST_F(Tables, AClassIsWrittenByItsLabel) {
  succeed(fit(plain, "island,mass"));
  const Table predicted = table_from(succeed({"predict", model, plain}));
  EXPECT_EQ(predicted.names(), (Words{"island_class", "island_p_=Dream", "island_p_Biscoe", "mass_mean", "mass_stddev",
                                      "mass_q0.05", "mass_q0.5", "mass_q0.95"}));
  const Tensor expected = Estimator::load(model).predict(read_table(plain)).marginal(0).log_prob(0.0);
  for (std::size_t row = 0; row < predicted.rows(); ++row) {
    const double dream = predicted.column("island_p_=Dream").values[row];
    EXPECT_NEAR(dream, std::exp(expected.at(row)), 1e-5);
    EXPECT_NEAR(dream + predicted.column("island_p_Biscoe").values[row], 1, 1e-5);
    EXPECT_EQ(predicted.column("island_class").texts[row], dream > 0.5 ? "'=Dream" : "Biscoe");
  }
  EXPECT_EQ(table_from(succeed({"predict", model, "-"}, "day,length\n")).names(), predicted.names());
  EXPECT_TRUE(contains(succeed({"sample", model, plain, "--draws", "5"}).out, {",'=Dream,", ",Biscoe,"}));
}

TEST_F(Tables, TheModesOfALoneClassTargetAreItsLikeliestClasses) {
  // In the order of the labels, the shares 0.6, 0.3 and 0.1 have only one peak.
  std::string text = "x,kind\n";
  for (int row = 0; row < 1000; ++row) text += fmt::format("0,{}\n", "aaaaaabbbc"[row % 10]);
  succeed({"fit", "-", "--target", "kind", "--output", model, "--epochs", "20"}, text);
  EXPECT_TRUE(contains(output_of({"predict", model, "-", "--modes", "4"}, "x\n0\n"), {"kind_mode4\na,", ",a,b,c,\n"}));
}

TEST_F(Tables, ALongTableIsPredictedAndScoredInBlocks) {
  succeed(fit(plain, "mass", {"--features", "length"}));
  std::string text = "n,length,mass\n";
  for (int row = 0; row < 20'000; ++row) text += fmt::format("{},{},{}\n", row, 38 + row % 5, row == 9999 ? "NA" : "4");
  const Table predicted = table_from(succeed({"predict", model, "-", "--carry", "n", "--log-prob"}, text));
  ASSERT_EQ(predicted.rows(), 20'000);
  double total = 0;
  for (int row = 0; row < 20'000; ++row) {
    ASSERT_EQ(predicted.column("n").values[row], row);
    ASSERT_EQ(predicted.column("mass_mean").values[row], predicted.column("mass_mean").values[row % 5]);
    if (row != 9999) total += predicted.column("log_prob").values[row];
  }
  EXPECT_TRUE(std::isnan(predicted.column("log_prob").values[9999]));
  const Outcome scores = succeed({"evaluate", model, "-", "--json"}, text);
  EXPECT_EQ(Json::parse(scores.out)["rows"], 19'999);
  EXPECT_NEAR(Json::parse(scores.out)["nll"], -total / 19'999, 1e-5);
  EXPECT_TRUE(contains(scores.out + scores.err, {"left out 1 of 20000 rows"}));
}

TEST_F(Tables, OptionsSettleWhatAFileLeavesOpen) {
  const std::string data = folder.write("d.csv", "x;y\n1,234;1\n?;2\n2,500;3\n");
  EXPECT_TRUE(contains(run_mixden(fit(data, "y", {"--missing", "?"})).err, {"line 2", "ambiguous", "--decimal"}));
  succeed(fit(data, "y", {"--missing", "?", "--decimal", "point", "--validation", data}));
  EXPECT_EQ(Json::parse(succeed({"inspect", model, "--json"}).out)["columns"]["features"][0]["range"],
            Json({1234, 2500}));
  // The model remembers the mark.
  EXPECT_EQ(succeed({"predict", model, "-"}, "x,z\n?,0\n").out, succeed({"predict", model, "-"}, "x,z\n,0\n").out);
  succeed(fit(folder.write("bare", "1:2\n3:4\n"), "column2", {"--separator", ":", "--no-header"}));
}

TEST_F(Tables, AModelRemembersTheFormsThatItWasTold) {
  // In Windows-1251 the place is Омск.
  const std::string rows = "1.250:\xCE\xEC\xF1\xEA:01/02/2024:1\n2.500:Kyiv:03/04/2024:2\n";
  const std::string data = folder.write("d.txt", "x:place:day:y\n" + rows);
  succeed(fit(data, "y", {"--separator", ":", "--decimal", "comma", "--encoding", "CP1251", "--day-first"}));
  EXPECT_TRUE(contains(output_of({"inspect", model}), {"--encoding CP1251 --separator ':' --decimal comma"}));
  const std::string clean = "x,place,day\n1250,Омск,2024-02-01\n2500,Kyiv,2024-04-03\n";
  const std::string expected = output_of({"predict", model, "-", "--encoding", "UTF-8"}, clean);
  EXPECT_EQ(output_of({"predict", model, data}), expected);
  const Estimator estimator = Estimator::load(model);
  EXPECT_EQ(estimator.read_table(data).column("x").values, (std::vector<double>{1250, 2500}));
  EXPECT_EQ(estimator.read_table(data, {.decimal = '.'}).column("x").values, (std::vector{1.25, 2.5}));

  // Files that plainly have another form.
  EXPECT_TRUE(fails(1, {"predict", model, folder.write("e.csv", clean)}, {"UTF-8", "CP1251", "--encoding"}));
  for (const char* text : {"x,place,day\n1.250,a,b\n", "x:place:day\n1.250:a:b\n0.5:a:b\n"})
    EXPECT_EQ(estimator.read_table(folder.write("e.csv", text)).column("x").values[0], 1.25) << text;
}

TEST_F(Tables, RememberedLinesAreSkippedOnlyWhereTheyAreNoRows) {
  const std::string data = folder.write("d.csv", "7,7\n2019,2020\n1,2\n3,4\n");
  succeed(fit(data, "2020", {"--skip", "1", "--header"}));
  const std::string expected = output_of({"predict", model, data, "--skip", "1", "--header"});
  EXPECT_EQ(output_of({"predict", model, data}), expected);
  EXPECT_EQ(output_of({"predict", model, "-"}, "2019,2020\n1,2\n3,4\n"), expected);
}

TEST_F(Tables, NamesAndMarksMayHoldCommas) {
  const std::string text = "a,b;Revenue, net;y\n9;-999,9;1\n3;2,5;2\n6;3,5;3\n";
  const std::string data = folder.write("d.csv", text);
  const auto ends = [&](const Words& arguments, const std::string& input = "") {
    succeed(arguments + Words{"--validation", data}, input);
    const Json features = Json::parse(output_of({"inspect", model, "--json"}))["columns"]["features"];
    return std::vector<double>{features[0]["range"][1], features[1]["range"][0]};
  };
  const std::string config = folder.write("c.json", R"({"features": ["a,b", "Revenue, net"], "missing": ["-999,9"]})");
  EXPECT_TRUE(
      all_near(ends(fit(data, "y", {"--features", "a,b,Revenue, net", "--missing", "-999,9"})), {9, 2.5}, 1e-12));
  EXPECT_TRUE(all_near(ends(fit("-", "y", {"--config", config}), text), {9, 2.5}, 1e-12));
  EXPECT_TRUE(all_near(ends(fit("-", "y", {"--features", "a\\,b,Revenue\\, net", "--missing", "-999\\,9"}), text),
                       {9, 2.5}, 1e-12));
  EXPECT_TRUE(output_of({"predict", model, data, "--carry", "Revenue, net"}).starts_with("\"Revenue, net\",y_mean"));
  EXPECT_TRUE(fails(2, fit(data, "y", {"--missing", "98,99"}), {"one mark or two"}));
  succeed(fit(plain, "mass", {"--missing", "98,99"}));
  EXPECT_EQ(Estimator::load(model).options().missing, (Words{"98", "99"}));
}

TEST_F(Tables, OptionsOutOfRangeGetPlainMessages) {
  EXPECT_TRUE(fails(2, fit(plain, "mass", {"--learning-rate", "0"}), {"\"0\" is not a positive number"}));
  EXPECT_TRUE(fails(2, fit(plain, "mass", {"--components", "10001"}), {"from 1 to 10000"}));
  EXPECT_TRUE(fails(2, fit(plain, "mass", {"--not-missing", "none"}), {"none", "usual marks"}));
  EXPECT_TRUE(fails(2, {"predict", model, plain, "--quantiles", ""}, {"--quantiles", "needs a number"}));
  EXPECT_TRUE(fails(1, fit(plain, "mass", {"--config", "/dev/zero"}), {"/dev/zero", "limit"}));
}

// Release 1.0.0 wrote run.h5 when the fit below was interrupted, and predicted.csv from it. It merged 1.1 with 1.10,
// took NA for missing, and had 5% and Jan-10 as categories.
TEST_F(Tables, AModelOfRelease1KeepsItsCategories) {
  const auto fixture = [](const char* name) -> std::string {
    return source_file(fmt::format("tests/data/release_1/{}", name));
  };
  const std::string data = fixture("codes.csv");
  const Table expected = read_table(fixture("predicted.csv"));
  const Table predicted = table_from(succeed({"predict", fixture("run.h5"), data, "--quantiles", "0.5", "--log-prob"}));
  EXPECT_EQ(predicted.names(), expected.names());
  const Words scores{"y_mean", "region_p_EU", "log_prob"};
  EXPECT_TRUE(all_near(predicted.numbers(scores).values(), expected.numbers(scores).values(), 1e-4));

  std::filesystem::copy_file(fixture("run.h5"), folder / "run.h5");
  succeed({"fit", data, "--target", "y,region", "--categorical", "version,rate", "--hidden", "4", "--components", "1",
           "--epochs", "400", "--batch-size", "1", "--output", model, "--checkpoint", folder / "run.h5", "--resume"});
  EXPECT_EQ(Estimator::load(model).classes(1), (Words{"AS", "EU"}));
}

TEST_F(Tables, AMistypedNameGetsASuggestion) {
  const std::string config = folder.write("c.json", R"({"batch_sise": 5})");
  for (const auto& [words, status, hint] : {std::tuple<Words, int, std::string>{fit(plain, "mas"), 1, "mass"},
                                            {fit(plain, "mass", {"--ignore", "lenght"}), 1, "length"},
                                            {fit(plain, "mass", {"--famly", "gamma"}), 2, "--family"},
                                            {fit(plain, "mass", {"--family", "gama"}), 2, "gamma"},
                                            {fit(plain, "mass", {"--config", config}), 2, "batch-size"},
                                            {{"predcit", model, plain}, 2, "predict"}}) {
    const Outcome outcome = run_mixden(words);
    EXPECT_EQ(outcome.status, status) << hint;
    EXPECT_TRUE(contains(outcome.err, {fmt::format("did you mean \"{}\"?", hint)}));
  }
}

TEST_F(Tables, ThePenguinsFitAsTheyAre) {
  const auto penguins = outside_file("data/penguins.csv");
  if (!penguins) GTEST_SKIP() << "set MIXDEN_TEST_DATA";
  const auto scores = [&](const std::string& targets) {
    succeed({"fit", *penguins, "--target", targets, "--output", model, "--epochs", "60"});
    EXPECT_EQ(table_from(succeed({"predict", model, *penguins})).rows(), 344);
    return Json::parse(succeed({"evaluate", model, *penguins, "--json"}).out);
  };
  // Two normals that ignore the features score 12.2, and the shares of the species 1.05.
  const Json sizes = scores("body_mass_g,flipper_length_mm");
  EXPECT_EQ(sizes["rows"], 342);
  EXPECT_LT(sizes["nll"], 10.6);
  EXPECT_LT(scores("species")["nll"], 0.1);
}

TEST_F(Tables, TheModeOfSeveralTargetsNamesItsClass) {
  succeed(fit(plain, "mass,island"));
  const Table modes = table_from(succeed({"predict", model, plain, "--modes", "1"}));
  EXPECT_NEAR(modes.column("mass_mode1").values[0], 4, 2);
  for (const std::string& label : modes.column("island_mode1").texts)
    EXPECT_TRUE(label == "Biscoe" || label == "'=Dream") << label;
  EXPECT_EQ(modes.column("island_mode1").texts.size(), 60);
}

}  // namespace
}  // namespace mixden::test

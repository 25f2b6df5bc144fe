#include <cmath>

#include "keras/cases.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {
namespace {

using List = std::vector<double>;

class ImportCommand : public ::testing::Test {
 protected:
  Outcome run_import(const std::string& file, const std::string& layout, int components, const std::string& features,
                     const std::string& targets) const {
    return run_mixden({"import", file, "--layout", layout, "--components", std::to_string(components), "--features",
                       features, "--target", targets, "--output", model});
  }

  List column_of(const Outcome& outcome, const std::string& name) const {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return read_table(folder.write("printed.csv", outcome.out)).numbers({name}).values();
  }

  Folder folder;
  std::string model = folder / "model.h5";
};

TEST_F(ImportCommand, TheOtherCommandsOpenWhatItWrites) {
  const std::vector<std::tuple<std::string, std::string, int, std::string>> cases{
      {"tfp_mixture_normal.h5", "tfp-mixture-normal", 3, "y0,y1"},
      {"tfp_mixture_tril.h5", "tfp-mixture-tril", 2, "y0,y1,y2,y3"},
      {"keras3_mdn.keras", "keras-mdn", 4, "y0,y1"}};
  for (const auto& [file, layout, components, targets] : cases) {
    SCOPED_TRACE(file);
    const Outcome imported = run_import(fixture(file), layout, components, "x0,x1,x2", targets);
    ASSERT_EQ(imported.status, 0) << imported.err;
    const std::string data = fixture(file.substr(0, file.find('.')) + ".csv");
    const Tensor expected = read_table(data).numbers({"log_prob"});
    EXPECT_TRUE(
        all_near(column_of(run_mixden({"predict", model, data, "--log-prob"}), "log_prob"), expected.values(), 1e-4));
    const auto scores = detail::Json::parse(run_mixden({"evaluate", model, data, "--json"}).out);
    EXPECT_NEAR(scores["nll"].get<double>(), -Scaling::of(expected).mean[0], 1e-4);
    EXPECT_EQ(column_of(run_mixden({"sample", model, data, "--draws", "2"}), "y1").size(), 2 * expected.rows());
  }
}

TEST_F(ImportCommand, FeaturesFillSeveralInputsInOrder) {
  const auto expected = detail::Json::parse(read_file(fixture("branching.keras.json")));
  std::string table = "a,b,c,d,e,f,g\n";
  for (int k = 0; k < 7; ++k)
    table += (k == 0 ? "" : ",") + expected["inputs"][k < 3 ? 0 : 1][k < 3 ? k : k - 3].dump();
  ASSERT_EQ(run_import(fixture("branching.keras"), "tfp-normal", 1, "a,b,c,d,e,f,g", "u,v").status, 0);
  EXPECT_TRUE(all_near(column_of(run_mixden({"predict", model, "-"}, table), "v_mean"),
                       {expected["outputs"][0][1].get<double>()}, 1e-5));
}

TEST_F(ImportCommand, FeaturesWithTheNamesOfTheInputsGoToThose) {
  const KerasCase each = sample("keras3_dict_inputs.keras");
  const auto& names = each.json["order"]["inputs"];
  const std::string table = names[0].get<std::string>() + "," + names[1].get<std::string>() + "\n" +
                            each.json["inputs"][0][0][0].dump() + "," + each.json["inputs"][1][0][0].dump() + "\n";
  for (const char* features : {"wind,temp", "temp,wind"}) {
    ASSERT_EQ(run_import(each.path, "tfp-normal", 1, features, "y").status, 0);
    EXPECT_TRUE(all_near(column_of(run_mixden({"predict", model, "-"}, table), "y_mean"), {each.expected()[0]}, 1e-5));
  }
  EXPECT_TRUE(contains(run_import(each.path, "tfp-normal", 1, "a,b", "y").err, {"a dict, whose order is in doubt"}));
}

TEST_F(ImportCommand, ARecurrentNetworkIsSavedForTheLibrary) {
  const Outcome outcome = run_import(fixture("recurrent.h5"), "tfp-normal", 1, "a,b", "y");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, {"sequences", "mixden::load"}));
  EXPECT_EQ(Stepper(load(model)).state_size(), 3 + 3 + 4 + 2);
}

TEST_F(ImportCommand, MistakesAreNamedAndWriteNothing) {
  const std::string file = fixture("tfp_mixture_normal.h5");
  const auto fails = [](const Outcome& outcome, int status, std::string_view phrase) {
    EXPECT_EQ(outcome.status, status) << phrase;
    return contains(outcome.err, {phrase});
  };
  EXPECT_TRUE(fails(run_import(file, "tfp", 3, "a,b,c", "u,v"), 2, "tfp-mixture-normal"));
  EXPECT_TRUE(fails(run_import(file, "keras-mdn", 3, "a,b,c", "a,v"), 2, "named twice"));
  EXPECT_TRUE(fails(run_import(file, "keras-mdn", 4, "a,b,c", "u,v"), 1, "gives 15 outputs"));
  EXPECT_TRUE(fails(run_import(file, "keras-mdn", 3, "a,b", "u,v"), 1, "--features names 2 column(s)"));
  EXPECT_TRUE(fails(run_import(fixture("keras3_mdn.weights.h5"), "keras-mdn", 4, "a,b,c", "u,v"), 1, "weights only"));
  EXPECT_FALSE(std::filesystem::exists(model));

  folder.write("model.h5", read_file(file));
  EXPECT_NE(run_import(model, "keras-mdn", 3, "a,b,c", "u,v").status, 0);
  EXPECT_TRUE(read_file(model) == read_file(file));
}

}  // namespace
}  // namespace mixden::test

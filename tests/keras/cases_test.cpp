// Models that Keras built, saved and ran: see tests/python/make_keras_cases.py and scripts/check_keras.py.
#include "keras/cases.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "support/models.hpp"

namespace mixden::test {
namespace {

using List = std::vector<double>;

std::vector<std::filesystem::path> models_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".json") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

TEST(KerasCases, EachGivesKerassOutputsAlsoOnceSavedOrIsRefusedForItsReason) {
  const Folder folder;
  const auto paths = models_in(fixture("cases"));
  ASSERT_GT(paths.size(), 50);
  for (const auto& path : paths) {
    SCOPED_TRACE(path.filename());
    const KerasCase each(path);
    if (each.json.contains("refused")) {
      EXPECT_TRUE(throws<FileError>([&] { each.import(); }, {each.json["refused"].get<std::string>()}));
      continue;
    }
    const Model model = each.import();
    EXPECT_TRUE(each.matches(model));
    save(folder / "model.h5", model);
    EXPECT_TRUE(each.matches(load(folder / "model.h5")));
  }
}

TEST(KerasCases, RandomModelsAreRightOrRefused) {
  const char* folder = std::getenv("MIXDEN_KERAS_MODELS");
  if (!folder) GTEST_SKIP() << "scripts/check_keras.py runs this, on the models that it makes";
  int right = 0;
  int refused = 0;
  const auto paths = models_in(folder);
  for (const auto& path : paths) {
    const KerasCase each(path);
    try {
      const auto result = each.matches(each.import());
      EXPECT_TRUE(result) << path;
      right += result ? 1 : 0;
    } catch (const FileError& error) {
      std::cout << error.what() << '\n';
      ++refused;
    } catch (const Error& error) {
      ADD_FAILURE() << path << ": " << error.what();
    }
  }
  std::cout << paths.size() << " files: " << right << " right, " << refused << " refused, "
            << paths.size() - right - refused << " wrong\n";
  EXPECT_GT(right, 0);
}

TEST(KerasCases, ALayerSharedWithANestedModelStaysOneLayer) {
  for (const char* name : {"keras2_shared.keras", "keras3_shared.keras", "keras3_shared.h5"})
    EXPECT_EQ(sample(name).import().parameter_count(), 3 * (9 + 3)) << name;
}

TEST(KerasCases, BatchNormalizationDoesNotTrain) {
  EXPECT_EQ(sample("keras3_constants.keras").import().parameter_count(), 6 + 2);
}

TEST(KerasCases, ADictThatIsNotAlphabeticalNeedsItsOrderNamed) {
  const Layout layout = Layout::preset("tfp-normal", 1, 1);
  for (const char* name : {"keras2_dicts.keras", "keras3_dicts.keras"}) {
    const KerasCase each = sample(name);
    const std::vector<std::string> inputs = each.json["order"]["inputs"];
    const std::size_t mu = each.json["order"]["outputs"][0] == "mu" ? 0 : 1;
    EXPECT_TRUE(throws<FileError>([&] { import_keras(each.path); }, {R"(inputs "temp", "wind" are a dict)"}));
    EXPECT_TRUE(throws<FileError>([&] { import_keras(each.path, layout, {.inputs = inputs}); }, {"outputs", "a dict"}));
    EXPECT_TRUE(throws<FileError>([&] { import_keras(each.path, {.inputs = {"wind"}}); }, {"order names \"wind\""}));
    EXPECT_TRUE(all_near(each.run(import_keras(each.path, {.inputs = inputs}))["mu"].tensor().values(),
                         each.expected(mu), 1e-5));
    const Model model = import_keras(each.path, layout, {inputs, {"mu", "log_sigma"}});
    EXPECT_TRUE(all_near(each.run(model).distribution().mean().values(), each.expected(mu), 1e-5));
  }
}

TEST(KerasCases, FeaturesOrderTheInputsOnlyIfTheyAreTheirNamesAndNoOrderIsGiven) {
  const KerasCase each = sample("keras3_dict_inputs.keras");
  const std::vector<std::string> inputs = each.json["order"]["inputs"];
  const std::vector<std::string> turned(inputs.rbegin(), inputs.rend());
  EXPECT_TRUE(each.matches(import_keras(each.path, {.features = inputs})));
  EXPECT_FALSE(each.matches(import_keras(each.path, {.features = turned})));
  EXPECT_TRUE(each.matches(import_keras(each.path, {.inputs = inputs, .features = turned})));
  EXPECT_TRUE(throws<FileError>([&] { import_keras(each.path, {.features = {"wind", "rain"}}); }, {"--inputs"}));
}

TEST(KerasCases, AMatrixMeetsALayoutOnlyIfItsRowsAreFieldsOrComponents) {
  const KerasCase each = sample("keras3_matrix.keras");
  const List outputs = each.expected();
  const auto first_mean = [&](const Layout& layout) {
    return each.run(import_keras(each.path, layout)).distribution().mean().at(0, layout.dimensions - 1);
  };
  EXPECT_NEAR(first_mean(Layout::preset("tfp-normal", 1, 3)), outputs[2], 1e-5);
  const double weight = 1 / (1 + std::exp(outputs[3] - outputs[0]));
  EXPECT_NEAR(first_mean({.components = 2, .order = {{Layout::weights, Layout::locations, Layout::scales}}}),
              weight * outputs[1] + (1 - weight) * outputs[4], 1e-5);
  EXPECT_TRUE(throws<FileError>([&] { first_mean(Layout::preset("keras-mdn", 2, 1)); }, {"shape [2, 3]", "flatten"}));
}

TEST(KerasCases, CountersInAFileOfWeightsAreNotTakenForNames) {
  const KerasCase each = sample("keras2_counted.keras");
  const auto named = [](const char* name) { return Dense(3, mixden::tanh, {.name = name}); };
  for (const std::string& path : {fixture("counted.weights.h5"), each.path.string()}) {
    Sequential model{Input(3), named("dense_1"), named("dense_2"), named("dense_3")};
    restore_keras(path, model);
    EXPECT_TRUE(each.matches(model)) << path;
  }
  // A whole model has the names in its configuration, and they go before the order.
  Sequential turned{Input(3), named("dense_3"), named("dense_2"), named("dense_1")};
  restore_keras(each.path, turned);
  EXPECT_EQ(turned.parameter("dense_1/kernel").values(), each.import().parameter("dense_1/kernel").values());
}

}  // namespace
}  // namespace mixden::test

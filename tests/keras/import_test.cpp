#include <cmath>

#include "keras/cases.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using detail::Json;
using List = std::vector<double>;

/// What Keras gave for two rows.
struct Expected {
  explicit Expected(const std::string& name)
      : json(Json::parse(read_file(fixture(name + ".json")))), inputs(json["inputs"].get<std::vector<List>>()) {}

  Feeds x() const {
    std::vector<Rows> tables;
    tables.reserve(inputs.size());
    for (const List& values : inputs) tables.emplace_back(values, static_cast<int>(values.size() / 2));
    return tables;
  }
  List output(std::size_t index = 0) const { return json["outputs"][index].get<List>(); }

  Json json;
  std::vector<List> inputs;
};

/// The parameter is the file's extension.
class BothFormats : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Keras, BothFormats, ::testing::Values(".h5", ".keras"));

TEST_P(BothFormats, BranchesTiedLayersAndNestedModelsGiveKerassOutputs) {
  const Expected expected("branching" + GetParam());
  const Outputs outputs = import_keras(fixture("branching" + GetParam())).run(expected.x());
  EXPECT_TRUE(all_near(outputs["locs"].tensor().values(), expected.output(0), 1e-5));
  EXPECT_TRUE(all_near(outputs["positive"].tensor().values(), expected.output(1), 1e-5));
}

TEST_P(BothFormats, AnImportedModelSavesAndTrainsOnWithItsPenaltiesAndFrozenLayers) {
  const Expected expected("branching" + GetParam());
  const Layout layout{
      .dimensions = 2, .order = {{Layout::locations, Layout::scales}}, .scale_transform = Layout::Transform::none};
  const Folder folder;
  save(folder / "model.h5", import_keras(fixture("branching" + GetParam()), layout));
  Model model = load(folder / "model.h5");
  EXPECT_TRUE(all_near(model.predict(expected.x()).stddev().values(), expected.output(1), 1e-5));

  const List y{0, 1, 1, 0};
  const Tensor log_prob = model.log_prob(expected.x(), Rows(y, 2));
  const double penalty = 0.25 * sum_all(square(model.parameter("tied/kernel"))).item();
  const List fixed = model.parameter("sequential/fixed/kernel").values();
  const History still = fit(model, expected.x(), Rows(y, 2),
                            {.epochs = 1, .validation = RowBlock{expected.x(), Rows(y, 2)}, .optimizer = SGD(1e-30)});
  EXPECT_TRUE(all_near(still["val_loss"], {penalty - (log_prob.at(0) + log_prob.at(1)) / 2}, 1e-5));
  const History history =
      fit(model, expected.x(), Rows(y, 2),
          {.epochs = 100, .validation = RowBlock{expected.x(), Rows(y, 2)}, .optimizer = Adam(0.01)});
  EXPECT_LT(history["val_loss"].back(), still["val_loss"][0] - 0.5);
  EXPECT_EQ(model.parameter("sequential/fixed/kernel").values(), fixed);
}

TEST_P(BothFormats, RecurrentLayersSkipMaskedSteps) {
  const Expected expected("recurrent" + GetParam());
  const Tensor steps = import_keras(fixture("recurrent" + GetParam())).run(expected.x()).tensor();
  ASSERT_EQ(steps.rows(), 7);
  EXPECT_TRUE(all_near({steps.at(3, 0), steps.at(3, 1), steps.at(6, 0), steps.at(6, 1)}, expected.output(), 1e-5));
}

TEST_P(BothFormats, AnMdnLayerBecomesItsLayout) {
  const std::string path = fixture("with_mdn" + GetParam());
  const Expected expected("with_mdn" + GetParam());
  const Layout layout = Layout::preset("keras-mdn", 3, 2);
  const List y{0, 1, 1, 0};
  EXPECT_TRUE(all_near(import_keras(path, layout).log_prob(expected.x(), Rows(y, 2)).values(),
                       Decoder(layout).distribution(expected.output()).log_prob(Rows(y, 2)).values(), 1e-5));
  EXPECT_TRUE(throws<FileError>([&] { import_keras(path); }, {"\"mdn\" (MDN)", "keras-mdn with 3 component(s)"}));
  EXPECT_TRUE(throws<FileError>([&] { import_keras(path, Layout::preset("tfp-mixture-normal", 3, 2)); },
                                {"calls for the layout keras-mdn"}));
  EXPECT_TRUE(throws<FileError>([&] { import_keras(path, Layout::preset("keras-mdn", 3, 1)); },
                                {"gives 15 outputs", "1 target(s), takes 9"}));
}

TEST_P(BothFormats, WeightsGoByNameOrElseByAnOrderBeyondDoubt) {
  const std::string path = fixture("branching" + GetParam());
  const auto build = [](const std::string& first, int width = 2) {
    const Tensor x = Input(3);
    const Tensor wide = Input(11);
    const Tensor hidden = LayerNorm()(Dense(4)(wide));
    return Model({x, wide}, {{"tied", Dense(3, linear, {.use_bias = false})(Dense(3)(x))},
                             {"first", Dense(2, linear, {.name = first})(hidden)},
                             {"second", Dense(width)(hidden)}});
  };
  const Model imported = import_keras(path);
  for (const std::string name : {"locs", "scales"}) {
    Model model = build(name);
    restore_keras(path, model);
    EXPECT_EQ(model.parameter(name + "/kernel").values(), imported.parameter(name + "/kernel").values());
    EXPECT_EQ(model.parameter("layer_norm/beta").values(),
              imported.parameter("sequential/layer_normalization/beta").values());
  }
  Model unnamed = build("");
  const List before = weights_of(unnamed);
  EXPECT_TRUE(throws<FileError>([&] { restore_keras(path, unnamed); }, {"either order", "\"locs\"", "\"scales\""}));
  EXPECT_EQ(weights_of(unnamed), before);
  Model wrong = build("locs", 5);
  EXPECT_TRUE(throws<FileError>([&] { restore_keras(path, wrong); },
                                {"([4, 5], [5]) is not in the file", "\"scales\" ([4, 2], [2]) has no place"}));
}

TEST(Keras, AFinalLayerOfTensorFlowProbabilityIsReplaced) {
  const Expected expected("tfp.h5");
  const Model model = import_keras(fixture("tfp.h5"), Layout::preset("tfp-mixture-normal", 3, 2));
  EXPECT_TRUE(all_near(model.log_prob(expected.x(), Rows(expected.json["y"].get<List>(), 2)).values(),
                       expected.json["log_prob"].get<List>(), 1e-5));
  EXPECT_TRUE(
      throws<FileError>([] { import_keras(fixture("tfp.h5")); }, {"MixtureNormal", "never run", "tfp-mixture-normal"}));
}

}  // namespace
}  // namespace mixden::test

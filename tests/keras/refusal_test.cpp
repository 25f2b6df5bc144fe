// Files with a part of their configuration changed, and damaged ones.
#include "keras/cases.hpp"
#include "keras/config.hpp"
#include "keras/import.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using detail::Json;
using detail::keras::File;

/// Imports a file, with the first mention of one piece of its configuration replaced.
Model import_changed(const std::string& name, const std::string& from, const std::string& to) {
  File file = detail::keras::read_file(fixture(name));
  file.config->replace(file.config->find(from), from.size(), to);
  return build_model(file, {}, {});
}

TEST(KerasRefusals, WhatIsNotSupportedIsNamed) {
  const std::string constants = "cases/keras3_constants.keras";
  const std::string windows = "cases/keras3_windows.keras";
  const std::string causal = "cases/keras2_causal.keras";
  const std::vector<std::array<std::string, 4>> cases{
      {"branching.h5", R"("Dropout")", R"("Conv2D")", R"("dropout" (Conv2D): this class)"},
      {"branching.h5", R"("Dropout")", R"("Lambda")", "Python code, which is never run"},
      {"branching.h5", R"("Dropout")", R"("mine>Dropout")", "this class is not supported"},
      {"branching.h5", R"("Functional")", R"("MyModel")", "MyModel, whose structure lies in Python"},
      {"branching.h5", R"("selu")", R"("my_elu")", R"("tied" (Dense): the setting activation = "my_elu")"},
      {"branching.h5", R"("selu")", R"("hard_tanh")", R"(the setting activation = "hard_tanh")"},
      {"branching.h5", R"("kernel_constraint": null)", R"("kernel_constraint": {})", "kernel_constraint"},
      {"branching.h5", R"("L2")", R"("OrthogonalRegularizer")", "kernel_regularizer"},
      {"branching.h5", R"("center": true)", R"("center": false)", R"((LayerNormalization): it needs the weights)"},
      {"branching.h5", R"("threshold": 0.0)", R"("threshold": 0.0, "signed": false)", "setting signed = false"},
      {"branching.h5", R"("float32")", R"("mixed_float16")", "dtype = \"mixed_float16\""},
      {"branching.h5", R"("axis": 1)", R"("axis": 0)", "axis = 0"},
      {"branching.h5", R"("units": 3)", R"("units": 300000000)", "but the file has \"tied\" ([3, 3], [3])"},
      {"branching.h5", "[null, 3]", "[null, 300000000]", "more than 4194304 values"},
      {"branching.h5", R"(["concatenate_1", 0, 0, {}])", R"(["concatenate_1", 0, 0, {"training": true}])",
       "argument training = true"},
      {"branching.h5", R"(["concatenate_1", 0, 0, {}])", R"(["dropout", 0, 0, {}])", "an input that nothing computes"},
      {"branching.h5", R"(["concatenate_1", 0, 0, {}])", R"(["a", 0, 0, {}])", "nothing uses the result of"},
      {"recurrent.h5", R"("go_backwards": false)", R"("go_backwards": true)", "(LSTM): the setting go_backwards"},
      {"recurrent.h5", R"("stateful": false)", R"("stateful": true)", "stateful = true"},
      {"recurrent.h5", R"("recurrent_dropout": 0.0)", R"("recurrent_dropout": 0.5)", "recurrent_dropout = 0.5"},
      {constants, ", 50.0]", ", 50.0, 7]", "(Multiply): argument 3, 7, is not supported"},
      {constants, ", 50.0]", ", [[50.0], [60.0]]]", "reaches into the axis of rows"},
      {constants, R"(50.0], "kwargs": {})", R"(50.0], "kwargs": {"where": false})", "argument where = false"},
      {constants, R"("Multiply")", R"("Arctan2")", "(Arctan2): this operation is not supported"},
      {constants, R"("LeakyReLU")", R"("PReLU")", "(Dense): the setting activation"},
      {windows, R"("groups": 1)", R"("groups": 3)", "(Conv1D): the setting groups = 3"},
      {windows, R"("int32")", R"("uint8")", R"(dtype = "uint8")"},
      {windows, R"("class_name": "Embedding")", R"("class_name": "Dense")", "integer dtype"},
      {windows, R"("pool_size": [2])", R"("pool_size": [0])", "pool_size = [0]"},
      {windows, R"("pool_size": [3])", R"("pool_size": [300000000])", "more than 4194304 values"},
      {causal, R"("causal")", R"("same")", R"(padding must be "causal")"},
      {causal, R"("strides": [1])", R"("strides": [2])", "strides must be 1"},
      {causal, R"("channels_last")", R"("channels_first")", R"(data_format = "channels_first")"},
      {causal, R"("dilation_rate": [2])", R"("dilation_rate": [3000000])", "more than 4194304 values"},
      {causal, R"("class_name": "Conv1D")", R"("class_name": "MaxPooling1D")", "only on a window of fixed length"},
      {"cases/keras2_constants.h5", R"("math.multiply")", R"("sparse.add")", R"(function = "sparse.add")"}};
  for (const auto& each : cases)
    EXPECT_TRUE(throws([&] { import_changed(each[0], each[1], each[2]); }, {each[3]})) << each[2];
}

TEST(KerasRefusals, MasksAreNotTrustedToPassARecurrentLayerInReleasesThatMayStopThem) {
  File file = detail::keras::read_file(fixture("recurrent.keras"));
  Json config = Json::parse(*file.config);
  for (Json& layer : config["config"]["layers"]) {
    if (layer["class_name"] == "GRU") layer["inbound_nodes"][0]["kwargs"].erase("mask");
  }
  file.config = config.dump();
  EXPECT_NO_THROW(build_model(file, {}, {}));
  file.version = {3, 16};
  EXPECT_TRUE(throws([&] { build_model(file, {}, {}); }, {"(GRU)", "mask"}));
}

void list_parts(Json& json, std::vector<Json*>& parts) {
  parts.push_back(&json);
  if (!json.is_structured()) return;
  for (const auto& [key, part] : json.items()) {
    if (!key.ends_with("_initializer")) list_parts(part, parts);
  }
}

TEST(KerasRefusals, AMalformedConfigurationIsAnErrorOfOurs) {
  const Json odd = Json::parse(R"([null, -1, 0, 2147483647, "x", [], {}, [[]], ["x", 0, 0], true])");
  for (const char* name : {"keras2_constants.h5", "keras3_shared.keras", "keras2_mask_through_merges.keras",
                           "keras3_mask_through_merges.keras", "keras3_last_step_by_index.keras", "keras2_windows.h5",
                           "keras3_masked_window.keras", "keras3_masked_tokens.keras"}) {
    File file = detail::keras::read_file(sample(name).path);
    Json config = detail::keras::parse_config(*file.config);
    std::vector<Json*> parts;
    list_parts(config, parts);
    int refusals = 0;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      Json kept = std::exchange(*parts[k], odd[k % odd.size()]);
      file.config = config.dump();
      try {
        build_model(file, {}, {});
      } catch (const Error&) {
        ++refusals;
      }
      *parts[k] = std::move(kept);
    }
    EXPECT_GT(refusals, parts.size() / 4) << name;
  }
}

TEST(KerasRefusals, OtherAndDamagedFilesAreErrors) {
  const Folder folder;
  const auto refused = [&](const std::string& content, std::string_view phrase) {
    return throws<FileError>([&] { import_keras(folder.write("model", content)); }, {"cannot import", phrase});
  };
  EXPECT_TRUE(refused("", "empty"));
  EXPECT_TRUE(refused("x,y\n", "neither an HDF5 file nor"));
  EXPECT_TRUE(refused(read_file(fixture("tfp.h5")).substr(0, 9000), "cut short"));
  std::string archive = read_file(fixture("with_mdn.keras"));
  EXPECT_TRUE(refused(archive.substr(0, 9000), "cut short"));
  archive[archive.size() / 2] ^= 1;
  EXPECT_TRUE(refused(archive, "model.weights.h5 is damaged"));
  save(folder / "own.h5", small_model());
  EXPECT_TRUE(refused(read_file(folder / "own.h5"), "Keras did not write it"));
  EXPECT_TRUE(throws<FileError>([&] { import_keras(folder / "absent.h5"); }, {"absent.h5"}));
}

}  // namespace
}  // namespace mixden::test

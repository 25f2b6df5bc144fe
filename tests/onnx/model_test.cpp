#include <gmock/gmock.h>

#include <cmath>

#include "estimator/saved_fields.hpp"
#include "graph/node.hpp"
#include "mixden/mixden.hpp"
#include "onnx/runtime.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using detail::Map;
using ::testing::ElementsAre;

Numbers noise(std::size_t count) {
  Generator generator{1};
  Numbers values(count);
  for (double& value : values) value = generator.normal();
  return values;
}

TEST_F(Runtime, FunctionsThatOnnxLacksKeepTheirDigitsInBothTails) {
  const Numbers x{-700, -30, -4, -0.9, -0.2, -1e-9, -1e-20, 0, 1e-20, 1e-9, 0.2, 0.7, 3, 9.5, 10, 24, 60, 700, 1e9};
  for (const DType dtype : {float32, float64}) {
    const Tensor input = Input(Shape{}, dtype);
    std::vector<Outputs::Named> outputs;
    for (const Map map : {Map::expm1, Map::log1p, Map::log1pmx, Map::erfc, Map::erfcx, Map::lgamma, Map::digamma,
                          Map::stirling, Map::stirling_derivative, Map::sigmoid, Map::softplus, Map::elu, Map::tanh})
      outputs.emplace_back(std::string(name_of(map)), make_map(map, {input}));
    for (const auto& [name, values] : run_exported(Model(input, Outputs(outputs)), {{"input", x}}).outputs) {
      const auto rounded = [&](double value) { return dtype == float32 ? static_cast<float>(value) : value; };
      for (std::size_t k = 0; k < x.size(); ++k) {
        // That is the C library's function, wherever it has one.
        const double right = rounded(evaluate(*detail::map_named(name), rounded(x[k]), 0, 0));
        const bool is_plain = std::isnormal(right);
        EXPECT_TRUE(all_near({is_plain ? values[k] / right : values[k]}, {is_plain ? 1 : right},
                             dtype == float32 ? 1e-6 : 1e-11))
            << name << " at " << x[k] << " in " << to_string(dtype);
      }
    }
  }
}

TEST_F(Runtime, AModelOfTensorsKeepsItsNamesShapesAndTypes) {
  const Tensor grid = Input({2, 3}, float32, "grid");
  const Tensor code = Input(Shape{}, float64);
  const Tensor table = Tensor::shared({3, 2}, {1, 2, 3, 4, 5, 6});
  const Model model({grid, code}, {{"products", matmul(grid, move_axis(grid, 0, 1)) + matmul(grid, table)},
                                   {"broadcast", cos(grid) * code + take(table, code)[1]},
                                   {"dense", Dropout(0.5)(LayerNorm()(Dense(4, gelu)(flatten(grid))))},
                                   {"joined", concatenate({max(grid), Tensor{7.0}, softmax(grid)[1] <= 0.3})}});
  const Numbers grids = noise(18);
  const Numbers codes{2, 0, 1};
  const Answers answers = run_exported(model, {{"grid", grids}, {"input_1", codes}});
  EXPECT_THAT(answers.signature,
              ElementsAre("grid tensor(float) ['N', 2, 3]", "input_1 tensor(double) ['N']",
                          "products tensor(float) ['N', 2, 2]", "broadcast tensor(double) ['N', 2, 3]",
                          "dense tensor(float) ['N', 4]", "joined tensor(float) ['N', 6]"));
  const Outputs right = model.run({Rows(grids, 6), codes});
  for (const auto& [name, values] : answers.outputs)
    EXPECT_TRUE(all_near(values, right[name].tensor().values(), 1e-5)) << name;
  for (const double outside : {-1.0, 0.5})
    EXPECT_TRUE(throws<std::runtime_error>(
        [&] { run_file(folder / "model.onnx", {{"grid", noise(6)}, {"input_1", Numbers{outside}}}); },
        {"out of data bounds"}));
}

TEST_F(Runtime, FixedRulesAgreeWithAdaptiveQuadratureFromNarrowToWide) {
  const Tensor input = Input(2, float64);
  const Tensor place = input[0];
  const Tensor width = input[1];
  const Model model(input, {{"log_normal", Truncated(LogNormal(place, width), 0.5, 40.0)},
                            {"gamma", Truncated(Gamma(0.5 / width, exp(-place)), 0.0, 10.0)},
                            {"student", Truncated(Affine(StudentT(2.5, place, width), 1.0, 2.0), 0.0, INFINITY)},
                            {"laplace", Truncated(Laplace(place, width), -1.0, 1.0)},
                            {"gumbel", Truncated(Gumbel(place, width), -INFINITY, 5.0)},
                            {"beta", Truncated(Beta(0.5 / width, exp(place)), 0.0, 0.9)},
                            {"angle", VonMises(place, 1.0 / square(width))},
                            {"few", Truncated(Binomial::from_logits(12.0, place), 2.0, 30.0)},
                            {"poisson", Truncated(Poisson(exp(place) / width), 3.0, 400.0)},
                            {"counts", Truncated(NegativeBinomial(30.0 * exp(place), 1.0 / width), 2.0, INFINITY)}});
  Numbers x;
  for (const double each : {-2.0, 0.0, 1.2, 3.0}) x.insert(x.end(), {each, 0.05, each, 0.3, each, 2});
  const Answers answers = run_exported(model, {{"input", x}});
  const Outputs right = model.run(Rows(x, 2));
  for (const auto& [name, output] : right.items()) {
    EXPECT_TRUE(all_near(answers.outputs.at(name + "_mean"), output.distribution().mean().values(), 1e-6)) << name;
    EXPECT_TRUE(all_near(answers.outputs.at(name + "_stddev"), output.distribution().stddev().values(), 1e-6)) << name;
  }
}

TEST_F(Runtime, AnEnsembleIsTheMixtureOfItsMembers) {
  const Ensemble ensemble({small_model(4), small_model(6)});
  const Answers answers = run_exported(ensemble, {{"input", noise(5)}});
  const Distribution right = ensemble.predict(noise(5));
  EXPECT_TRUE(all_near(answers.outputs.at("output_mean"), right.mean().values(), tolerance));
  EXPECT_TRUE(all_near(answers.outputs.at("output_stddev"), right.stddev().values(), tolerance));
  expect_same_distribution(answers.decoded(), right);
}

TEST_F(Runtime, StepsThatPassTheStateOnGiveWhatTheWholeSequenceDoes) {
  const Sequential model{SequenceInput(2), LSTM(4), GRU(3),
                         DistributionLayer(heads::mixture(2, heads::multivariate_normal(2)))};
  export_onnx(model, folder / "step.onnx");
  const Numbers x = noise(6);
  Numbers state(4 + 4 + 3);
  Numbers means;
  for (auto step = x.begin(); step != x.end(); step += 2) {
    const Answers answers = run_file(folder / "step.onnx", {{"input", Numbers(step, step + 2)}, {"state", state}});
    state = answers.outputs.at("next_state");
    std::ranges::copy(answers.outputs.at("output_mean"), std::back_inserter(means));
  }
  EXPECT_TRUE(all_near(means, model.predict(Rows(x, 6)).mean().values(), 1e-5));
}

TEST(OnnxRefusal, NamesWhatAModelNeedsAndLeavesTheOldFile) {
  const Folder folder;
  const std::string path = folder.write("model.onnx", "old");
  const Tensor x = Input(Shape{});
  const auto refuses = [&](const Outputs& outputs, std::string_view cause) {
    return throws<ArgumentError>([&] { export_onnx(Model(x, outputs), path); }, {"cannot export", cause});
  };
  EXPECT_TRUE(refuses(Normal(x, 1.0).sample(), "random numbers"));
  EXPECT_TRUE(refuses(Gamma(2.0, exp(x)).cdf(1.0), "log_gamma_p"));
  EXPECT_TRUE(refuses(Transformed(Normal(x, 1.0), Bijector::sigmoid()), "the bijector \"sigmoid\""));
  EXPECT_TRUE(refuses(Truncated(Tweedie(exp(x), 1.0, 1.5), 0.0, 5.0), "tweedie"));
  EXPECT_TRUE(refuses({{"input", x}}, "named \"input\""));
  EXPECT_TRUE(refuses({{"\xff", x}}, "UTF-8"));
  Model forecaster = small_model();
  detail::attach_json(forecaster, detail::forecaster_entry, detail::Json::object());
  EXPECT_TRUE(throws<ArgumentError>([&] { export_onnx(forecaster, path); }, {"cannot export a forecaster"}));
  EXPECT_EQ(read_file(path), "old");
}

TEST(OnnxLayout, ADamagedOneIsRefused) {
  const auto layout = [](const std::string& inputs, const std::string& kind) {
    return R"({"writer": "mixden 9.0.0", "graph": [{"op": "input", "dtype": "float32", "shape": []}], "inputs": )" +
           inputs + R"(, "distribution": {"parameters": {"rate": 0}, "kind": ")" + kind + R"("}})";
  };
  EXPECT_DOUBLE_EQ(Decoder(heads::from_onnx_layout(layout("[0]", "exponential"))).mean(Numbers{4})[0], 0.25);
  EXPECT_TRUE(throws<DataError>([&] { heads::from_onnx_layout(layout("[0]", "novel")); }, {"novel", "9.0.0"}));
  EXPECT_TRUE(throws<DataError>([&] { heads::from_onnx_layout(layout("[]", "exponential")); }, {"layout"}));
  EXPECT_TRUE(throws<DataError>([&] { heads::from_onnx_layout(layout("[1]", "exponential")); }, {"layout"}));
  EXPECT_TRUE(throws<DataError>([] { heads::from_onnx_layout("{"); }, {"layout"}));
}

}  // namespace
}  // namespace mixden::test

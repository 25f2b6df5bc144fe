// Files from Keras 2.15 with TensorFlow Probability 0.23, from Keras 3.15, and from a published music model.
#include <cmath>

#include "keras/cases.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using List = std::vector<double>;

void expect_relative(const List& actual, const List& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k)
    EXPECT_NEAR(actual[k], expected[k], 1e-4 * std::abs(expected[k])) << k;
}

void expect_log_prob(const Model& model, const std::string& name) {
  const Table table = read_table(fixture(name + ".csv"));
  std::vector<std::string> targets = table.names();
  std::erase_if(targets, [](const std::string& column) { return column[0] != 'y'; });
  expect_relative(model.log_prob(table.numbers({"x0", "x1", "x2"}), table.numbers(targets)).values(),
                  table.numbers({"log_prob"}).values());
}

TEST(KerasReference, WholeModelsGiveTheirLogProb) {
  expect_log_prob(import_keras(fixture("tfp_mixture_normal.h5"), Layout::preset("tfp-mixture-normal", 3, 2)),
                  "tfp_mixture_normal");
  expect_log_prob(import_keras(fixture("tfp_mixture_tril.h5"), Layout::preset("tfp-mixture-tril", 2, 4)),
                  "tfp_mixture_tril");
  expect_log_prob(import_keras(fixture("keras3_mdn.keras"), Layout::preset("keras-mdn", 4, 2)), "keras3_mdn");
}

TEST(KerasReference, WeightsAloneFillAModel) {
  Sequential model{Input(3),       Dense(12, gelu),
                   Dropout(0.1),   LayerNorm(),
                   Dense(9, silu), DistributionLayer(heads::from_layout(Layout::preset("keras-mdn", 4, 2)))};
  restore_keras(fixture("keras3_mdn.weights.h5"), model);
  expect_log_prob(model, "keras3_mdn");
  EXPECT_TRUE(
      throws<FileError>([] { import_keras(fixture("keras3_mdn.weights.h5")); }, {"weights only", "restore_keras"}));
}

TEST(KerasReference, TheMusicModelGivesItsOutputsAsASequenceAndStepByStep) {
  const auto path = outside_file("reference/keras/impsy_dim4.h5");
  if (!path) GTEST_SKIP() << "MIXDEN_TEST_DATA has no impsy_dim4.h5";
  const auto json = detail::Json::parse(read_file(*outside_file("reference/keras/impsy_dim4.json")));
  const auto flat = [&](const char* key) {
    List values;
    for (const auto& step : json[key]) values.insert(values.end(), step.begin(), step.end());
    return values;
  };
  const List x = flat("x");
  const List y = flat("y");

  const Tensor input = SequenceInput(4);
  const Tensor hidden = LSTM(64)(LSTM(64)(input));
  const auto part = [&](int units, const char* name) { return Dense(units, linear, {.name = name})(hidden); };
  const Tensor raw = concatenate({part(20, "mus"), part(20, "sigmas"), part(5, "pis")});
  Model network(input, raw);
  const Model model(input, heads::from_layout(Layout::preset("keras-mdn", 5, 4)).build(raw));
  restore_keras(*path, network);
  EXPECT_TRUE(all_near(network.run(Rows(x, 48)).tensor().values(), flat("raw_output"), 1e-5));
  expect_relative(model.log_prob(Rows(x, 48), Rows(y, 48)).values(), flat("log_prob"));

  Stepper outputs(network);
  Stepper densities(model);
  List first(outputs.state_size());
  List second(densities.state_size());
  List stepped;
  List log_prob;
  for (std::size_t step = 0; step < 12; ++step) {
    outputs.step(Rows(x, 4).subrows(step, 1), first);
    stepped.insert(stepped.end(), outputs.output().begin(), outputs.output().end());
    densities.step(Rows(x, 4).subrows(step, 1), second);
    log_prob.push_back(densities.log_prob(Rows(y, 4).subrows(step, 1)));
  }
  EXPECT_TRUE(all_near(stepped, flat("raw_output"), 1e-5));
  expect_relative(log_prob, flat("log_prob"));
}

}  // namespace
}  // namespace mixden::test

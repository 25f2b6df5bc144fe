// The model of examples/joint_of_mixtures.cpp, against Keras 2.15 with TensorFlow Probability 0.23.
#include "core/json.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using detail::Json;

std::vector<double> flat(const Json& json) {
  if (!json[0].is_array()) return json.get<std::vector<double>>();
  std::vector<double> values;
  for (const Json& row : json) values.insert(values.end(), row.begin(), row.end());
  return values;
}

Distribution twenty_mixtures(const Tensor& logits, const Tensor& locs, const Tensor& scales) {
  std::vector<Distribution> parts(20);
  for (int d = 0; d < 20; ++d)
    parts[d] = MixtureSameFamily(Categorical::from_logits(logits[d]), Normal(locs[d], scales[d]));
  return Blockwise(JointSequential(parts));
}

/// The parameter is whether fusion is on.
class Founding : public ::testing::TestWithParam<bool> {
 protected:
  Model build(bool ends_in_distribution) const {
    const Tensor input = Input(1, float64);
    const Tensor h1 = Dense(32, elu, {.name = "h1", .kernel_penalty = {.l2 = 0.01}})(input);
    const Tensor h2 = Dense(16, elu, {.name = "h2", .kernel_penalty = {.l2 = 0.01}})(h1);
    const Tensor logits = Reshape({20, 2})(Dense(40, linear, {.name = "logits"})(h2));
    const Tensor locs = Reshape({20, 2})(Dense(40, linear, {.name = "locs"})(h2));
    const Tensor scales = Reshape({20, 2})(Dense(40, softplus, {.name = "scales"})(h2));
    Model model(input, ends_in_distribution ? Outputs(DistributionLayer(twenty_mixtures)(logits, locs, scales))
                                            : Outputs{{"logits", logits}, {"locs", locs}, {"scales", scales}});
    for (auto& [path, parameter] : model.parameters()) parameter.assign(flat(reference["weights"].at(path)));
    model.set_execution(execution);
    return model;
  }

  /// One step of plain gradient descent at rate 1 moves each weight by minus its gradient.
  void expect_step(Model model, const Loss& loss) const {
    const History history =
        fit(model, x, Rows(y, 20), {.epochs = 1, .loss = loss, .optimizer = SGD(1.0), .execution = execution});
    EXPECT_NEAR(history["loss"][0], reference["loss"].get<double>(), 1e-10);
    for (const auto& [path, parameter] : model.parameters()) {
      const Tensor before = Tensor::shared(parameter.shape(), flat(reference["weights"].at(path)));
      EXPECT_TRUE(all_near((before - parameter).values(), flat(reference["gradients"].at(path)), 1e-10)) << path;
    }
  }

  const Json reference = Json::parse(read_file(source_file("tests/data/joint_of_mixtures.json")));
  const std::vector<double> x = flat(reference["x"]);
  const std::vector<double> y = flat(reference["y"]);
  const Execution execution{.fusion = GetParam()};
};

TEST_P(Founding, PredictionsMatch) {
  const Model model = build(true);
  const std::vector<double> log_prob = model.log_prob(x, Rows(y, 20)).values();
  for (std::size_t row = 0; row < x.size(); ++row)
    EXPECT_NEAR(log_prob[row], reference["log_prob"][row].get<double>(), 1e-10);
  EXPECT_TRUE(all_near(model.predict(x).log_prob(Rows(y, 20)).values(), log_prob, 1e-13));
  EXPECT_TRUE(all_near(model.predict(x).mean().values(), flat(reference["mean"]), 1e-10));
}

TEST_P(Founding, LossAndEveryGradientMatch) {
  const Model model = build(true);
  const Tensor target = Input(20, float64);
  Objective objective(model, {model.inputs()[0], target}, -model.outputs().distribution().log_prob(target), execution);
  const Gradients gradients = objective({x, Rows(y, 20)});
  EXPECT_NEAR(gradients.loss(), reference["loss"].get<double>(), 1e-10);
  ASSERT_EQ(model.parameters().size(), reference["gradients"].size());
  for (const auto& item : reference["gradients"].items()) {
    const std::vector<double> expected = flat(item.value());
    const std::vector<double> actual = gradients[item.key()].values();
    ASSERT_EQ(actual.size(), expected.size());
    for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 1e-10) << item.key();
  }
}

TEST_P(Founding, FitTakesThatGradient) { expect_step(build(true), {}); }

TEST_P(Founding, TheLossMayBuildTheDistribution) {
  expect_step(build(false), losses::negative_log_likelihood(twenty_mixtures));
}

TEST_P(Founding, ALoadedModelTakesThatGradient) {
  const Folder folder;
  save(folder / "m.h5", build(true));
  expect_step(load(folder / "m.h5"), {});
}

INSTANTIATE_TEST_SUITE_P(Fusion, Founding, ::testing::Bool());

}  // namespace
}  // namespace mixden::test

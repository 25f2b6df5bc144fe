// Embeddings and convolutions, beyond the outputs that cases_test.cpp compares.
#include "keras/cases.hpp"
#include "mixden/embeddings.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using List = std::vector<double>;

/// The parameter is a file of the case "windows".
class KerasWindows : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Keras, KerasWindows,
                         ::testing::Values("keras2_windows.h5", "keras2_windows.keras", "keras3_windows.h5",
                                           "keras3_windows.keras"));

TEST_P(KerasWindows, PenaltiesAndFrozenLayersHoldInTraining) {
  Model model = import_keras(sample(GetParam()).path, Layout::preset("tfp-normal", 1, 1));
  const List ids{0, 1, 2, 3, 4, 3, 2, 1, 0};
  const List y{1};
  const RowBlock data{Rows(ids, 9), Rows(y, 1)};
  const auto squares = [&](const char* path) { return sum_all(square(model.parameter(path))).item(); };
  const double loss = 0.5 * squares("table/embeddings") + 0.25 * squares("second/kernel") + 2 * squares("second/bias") -
                      model.log_prob(Rows(ids, 9), Rows(y, 1)).item();
  const History still =
      fit(model, Rows(ids, 9), Rows(y, 1), {.epochs = 1, .validation = data, .optimizer = SGD(1e-30)});
  EXPECT_TRUE(all_near(still["val_loss"], {loss}, 1e-5));

  const List frozen = model.parameter("first/kernel").values();
  const List table = model.parameter("table/embeddings").values();
  fit(model, Rows(ids, 9), Rows(y, 1), {.epochs = 3, .validation = data, .optimizer = Adam(0.01)});
  EXPECT_EQ(model.parameter("first/kernel").values(), frozen);
  EXPECT_NE(model.parameter("table/embeddings").values(), table);
}

TEST_P(KerasWindows, WeightsFillEmbeddingsAndConvolutionsOfEqualShapeInOrder) {
  const KerasCase each = sample(GetParam());
  const Tensor x = Input(9);
  // The case's indices have fractions, which Keras cuts off.
  Tensor h = Embedding(5, 3)(floor(maximum(x, 0.0)));
  h = Conv1D(3, 2, mixden::tanh, {.dilation = 3, .padding = Padding::same})(h);
  h = Pool1D(Pooling::max, 2, {.stride = 1})(h);
  h = Conv1D(3, 2, linear, {.stride = 2, .padding = Padding::causal})(h);
  h = GlobalPool(Pooling::max)(Pool1D(Pooling::mean, 3, {.padding = Padding::same})(h));
  Model model(x, Dense(2)(h));
  restore_keras(each.path, model);
  EXPECT_TRUE(each.matches(model));
}

TEST(KerasSequences, ACausalConvolutionAndItsPoolingRunStepByStep) {
  const KerasCase each = sample("keras3_causal.keras");
  const List x = each.json["inputs"][0][0];
  const List expected = each.expected();
  Stepper stepper(each.import());
  List state(stepper.state_size());
  for (std::size_t step = 0; step < 4; ++step) stepper.step(Rows(x, 2).subrows(step, 1), state);
  EXPECT_TRUE(all_near(List(stepper.output().begin(), stepper.output().end()),
                       List(expected.begin(), expected.begin() + 3), 1e-5));
}

TEST(KerasSequences, AnEmbeddingTrainsThroughTheMeanOfASequenceButForItsRowOfPadding) {
  Model model = import_keras(sample("keras3_masked_tokens.keras").path, Layout::preset("tfp-normal", 1, 1));
  const List ids{1, 0, 2};
  const List y{0.5, 0, 0.5};
  const List before = model.parameter("embedding/embeddings").values();
  fit(model, Rows(ids, 3), Rows(y, 3),
      {.epochs = 2, .validation = RowBlock{Rows(ids, 3), Rows(y, 3)}, .optimizer = SGD(0.1)});
  const List after = model.parameter("embedding/embeddings").values();
  for (std::size_t k = 0; k < after.size(); ++k) EXPECT_EQ(after[k] != before[k], k / 2 == 1 || k / 2 == 2) << k;
}

TEST(KerasIndices, OneOutsideTheTableOrAFractionInAPaddedSequenceIsAnError) {
  const Model model = sample("keras3_masked_tokens.keras").import();
  const auto run = [&](double index) { model.run(Rows(List{1, index}, 2)); };
  EXPECT_NO_THROW(run(4));
  for (const double index : {5.0, -1.0, 0.5}) EXPECT_THROW(run(index), DataError) << index;
}

}  // namespace
}  // namespace mixden::test

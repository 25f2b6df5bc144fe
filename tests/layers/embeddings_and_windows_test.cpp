// Embeddings, convolution, pooling, and layers of a user's own.
#include <cmath>
#include <numbers>

#include "layers/allocations.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Values = std::vector<double>;

/// Five steps of one channel.
Values applied(const TensorLayer& layer, const Values& kernel = {}) {
  const Model model = Sequential{Input({5, 1}), layer};
  if (!kernel.empty()) model.parameter("conv1d/kernel").assign(kernel);
  return model.run(Rows(Values{1, 2, 3, 5, 8}, 5)).tensor().values();
}

TEST(Conv1D, SlidesItsKernelAsKerasDoes) {
  EXPECT_EQ(applied(Conv1D(1, 2), {1, 10}), (Values{21, 32, 53, 85}));
  EXPECT_EQ(applied(Conv1D(1, 2, linear, {.padding = Padding::same}), {1, 10}), (Values{21, 32, 53, 85, 8}));
  EXPECT_EQ(applied(Conv1D(1, 3, linear, {.stride = 2, .padding = Padding::same}), {1, 10, 100}),
            (Values{210, 532, 85}));
  EXPECT_EQ(applied(Conv1D(1, 2, linear, {.dilation = 2, .padding = Padding::causal}), {1, 10}),
            (Values{10, 20, 31, 52, 83}));
  EXPECT_TRUE(throws<ShapeError>([] { applied(Conv1D(1, 6)); }, {"conv1d", "fewer steps"}));
}

TEST(Conv1D, AlongASequenceItIsTheCausalOneAndTrainsAlike) {
  const auto trained = [](const Tensor& input) {
    Model model = Sequential{input, Conv1D(3, 2, tanh, {.padding = Padding::causal}),
                             Conv1D(2, 3, linear, {.dilation = 2, .padding = Padding::causal})};
    Generator generator;
    const Tensor x = Normal(broadcast_to(0.0, {12}), 1.0).sample(generator, 20);
    const Loss loss = [](const Outputs& y, const Tensor& target) { return square(flatten(y.tensor()) - target); };
    fit(model, x, x, {.epochs = 3, .loss = loss, .optimizer = SGD(0.01)});
    return model.run(x).tensor().values();
  };
  EXPECT_TRUE(all_near(trained(SequenceInput(2, {.dtype = float64})), trained(Input({6, 2}, float64)), 1e-12));
  EXPECT_TRUE(throws<ShapeError>([] { Conv1D(1, 2)(SequenceInput(1)); }, {"causal"}));
}

TEST(Pooling, PaddingAndAbsentMembersDoNotCount) {
  EXPECT_EQ(applied(Pool1D(Pooling::max, 2)), (Values{2, 5}));
  EXPECT_EQ(applied(Pool1D(Pooling::mean, 2, {.padding = Padding::same})), (Values{1.5, 4, 8}));
  EXPECT_EQ(applied(GlobalPool(Pooling::max)), Values{8});
  const Tensor sets = Tensor::per_row(Rows(Values{-1, 9, -3, -1, 9, -3}, 3), {3, 1});
  const Tensor present = Tensor::per_row(Rows(Values{1, 0, 1, 0, 0, 0}, 3));
  EXPECT_EQ(GlobalPool(Pooling::max)(sets, present).values(), (Values{-1, 0}));
  EXPECT_EQ(GlobalPool(Pooling::mean)(sets, present).values(), (Values{-2, 0}));
}

TEST(NumberEmbeddings, FollowTheirFormulas) {
  const Model periodic = Sequential{Input(2, float64), PeriodicEmbedding(1)};
  periodic.parameter("periodic_embedding/frequencies").assign({0.25, 0.5});
  EXPECT_TRUE(all_near(periodic.run(Rows(Values{1, 1.0 / 3}, 2)).tensor().values(),
                       {0, 1, 0.5, std::numbers::sqrt3 / 2}, 1e-12));

  // The first column's quantiles are 1e9 + (0, 2, 10), and the second's (5, 5, 6).
  const Values table{1e9, 5, 1e9 + 2, 5, 1e9 + 10, 6};
  const Rows rows(Values{1e9 + 4, 9, 0, 5.5}, 2);
  const Model bins = Sequential{Input(2, float64), PiecewiseLinearEmbedding(Rows(table, 2), 2)};
  EXPECT_EQ(bins.run(rows).tensor().values(), (Values{1, 0.25, 0, 1, 0, 0, 0, 0.5}));
  const Model mapped =
      Sequential{Input(2, float64), PiecewiseLinearEmbedding(Rows(table, 2), 2, {.name = "e", .units = 1})};
  mapped.parameter("e/kernel").assign({1, 4, 10, 100});
  mapped.parameter("e/bias").assign({0.5, -1});
  EXPECT_EQ(mapped.run(rows).tensor().values(), (Values{2.5, 99, 0.5, 49}));
}

/// Each row looks up two of the first `used` of 1000 categories.
struct Lookups {
  explicit Lookups(std::size_t used) {
    Generator generator;
    for (int row = 0; row < 600; ++row) {
      for (int k = 0; k < 2; ++k) x.push_back(static_cast<double>(generator.below(used)));
      y.push_back(std::sin(x.end()[-1]) - std::cos(x.end()[-2]));
    }
  }

  Model fit(FitOptions options, Model model = Sequential{Input(2, float64), Embedding(1000, 3, {.dtype = float64}),
                                                         Reshape({-1}), Dense(100, tanh), Dense(1)}) const {
    options.loss = losses::squared_error();
    mixden::fit(model, Rows(x, 2), y, options);
    return model;
  }

  Values x;
  Values y;
};

/// The same network, whose table has a whole gradient because it is not looked up itself.
Model with_dense_gradient() {
  struct Scaled : LayerBase {
    Scaled() : LayerBase("embedding") {}
    Outputs call(const std::vector<Tensor>& inputs) override {
      return take(1.0 * weight("embeddings", {1000, 3}, initializers::uniform(0.05), float64), only(inputs));
    }
  };
  return Sequential{Input(2, float64), make_layer<Scaled>(), Reshape({-1}), Dense(100, tanh), Dense(1)};
}

TEST(Embedding, TrainsAndAveragesAsAWholeGradientWouldWhereNoRowHasMomentum) {
  const Lookups data(50);
  const FitOptions options{.epochs = 3,
                           .batch_size = 8,
                           .optimizer = SGD({.learning_rate = 0.1, .clip = {.norm = 0.5}}),
                           .weight_averaging = 0.9};
  EXPECT_TRUE(all_near(weights_of(data.fit(options)), weights_of(data.fit(options, with_dense_gradient())), 1e-11));
  // Every batch reaches every row that is used.
  const FitOptions whole{.epochs = 5, .batch_size = 600, .optimizer = Adam(0.01)};
  EXPECT_TRUE(all_near(weights_of(data.fit(whole)), weights_of(data.fit(whole, with_dense_gradient())), 1e-9));
}

TEST(Embedding, AStepLeavesTheRowsThatItDidNotLookUp) {
  const Values first =
      Lookups(1).fit({.epochs = 1, .optimizer = AdamW(0.1, 0.5)}).parameter("embedding/embeddings").values();
  const Values drawn = with_dense_gradient().parameter("embedding/embeddings").values();
  EXPECT_NE(first[0], drawn[0]);
  EXPECT_TRUE(std::equal(first.begin() + 3, first.end(), drawn.begin() + 3));
}

TEST(Embedding, ResumesToTheSameBitsOnOtherThreads) {
  const Folder folder;
  const Lookups data(1000);
  FitOptions options{
      .epochs = 3, .batch_size = 256, .weight_averaging = 0.9, .resume = true, .execution = {.threads = 1}};
  const Model straight = data.fit(options);
  options.callbacks = {StopAt(5)};
  save(folder / "m.h5", data.fit(options));
  options.execution.threads = 2;
  EXPECT_EQ(weights_of(data.fit(options, load(folder / "m.h5"))), weights_of(straight));
}

TEST(Embedding, AnswersForOneRowWithoutAllocating) {
  const Model model = Sequential{Input(2), Embedding(9, 5), Reshape({-1}), DistributionLayer(heads::normal())};
  Predictor::Workspace workspace{Predictor(model)};
  const std::array<float, 2> x{8, 3};
  const std::size_t before = allocations();
  const double mean = workspace.mean(x)[0];
  EXPECT_EQ(allocations(), before);
  EXPECT_EQ(mean, model.predict(Rows(Values{0, 0, 8, 3}, 2)).mean().at(1));
}

struct Residual : LayerBase {
  explicit Residual(int width) : LayerBase("residual"), inner(width, tanh) {}
  Outputs call(const std::vector<Tensor>& inputs) override {
    return only(inputs) + weight("gain", only(inputs).shape(), initializers::ones()) * inner(inputs[0]);
  }
  void track(Tracker& tracker) override { tracker("inner", inner); }

  Dense inner;
};

TEST(OwnLayer, HoldsItsWeightsAndInnerLayersUnderItsPath) {
  TensorLayer frozen = make_layer<Residual>(2);
  frozen.freeze();
  const Model model = Sequential{Input(2), make_layer<Residual>(2), frozen};
  EXPECT_EQ(paths_of(model),
            (std::vector<std::string>{"residual/gain", "residual/inner/bias", "residual/inner/kernel",
                                      "residual_1/gain", "residual_1/inner/bias", "residual_1/inner/kernel"}));
  for (const auto& [path, parameter] : model.parameters())
    EXPECT_EQ(parameter.is_trainable(), path.starts_with("residual/")) << path;
  EXPECT_TRUE(throws<ShapeError>([&] { frozen(Input(3)); }, {"layer residual", "[3", "built with [2"}));
}

}  // namespace
}  // namespace mixden::test

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

/// y = w·x with w = 1.
Model line() {
  return Sequential{Input(1, float64),
                    Dense(1, linear, {.kernel_initializer = initializers::ones(), .use_bias = false})};
}

/// With `line` and this loss, a row's loss is its input.
FitOptions standing_still(FitOptions options) {
  options.loss = [](const Outputs& outputs) { return outputs.tensor(); };
  options.optimizer = SGD(0);
  return options;
}

struct BatchLosses final : Callback {
  void on_step_end(Training& training) override { losses.push_back(training.batch_loss()); }

  std::vector<double> losses;
};

std::vector<double> counting(std::size_t rows) {
  std::vector<double> values(rows);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(Fit, TheEpochsLossWeighsBatchesByTheirRows) {
  Model model = line();
  const History history =
      fit(model, std::vector<double>{10, 10, 9}, {}, standing_still({.epochs = 1, .batch_size = 2, .shuffle = false}));
  EXPECT_NEAR(history["loss"][0], 29.0 / 3, 1e-14);
}

TEST(Fit, EachEpochVisitsEveryTrainingRowOnceInANewOrder) {
  // The second size is past the one from which orders are computed instead of stored.
  for (const std::size_t rows : {50, 20'000}) {
    Model model = line();
    BatchLosses seen;
    const std::vector<double> x = counting(rows);
    const History history =
        fit(model, x, {}, standing_still({.epochs = 2, .batch_size = 1, .validation_split = 0.1, .callbacks = {seen}}));
    const auto training_rows = static_cast<std::ptrdiff_t>(rows * 9 / 10);
    ASSERT_EQ(std::ssize(seen.losses), 2 * training_rows);
    std::vector<double> first(seen.losses.begin(), seen.losses.begin() + training_rows);
    std::vector<double> second(seen.losses.begin() + training_rows, seen.losses.end());
    EXPECT_NE(first, second);
    // In a random order, half of the neighbours rise, with variance (n + 1) / 12.
    const double rises =
        std::inner_product(first.begin() + 1, first.end(), first.begin(), 0.0, std::plus(), std::greater());
    EXPECT_NEAR(rises, static_cast<double>(training_rows - 1) / 2,
                5 * std::sqrt(static_cast<double>(training_rows + 1) / 12));
    std::ranges::sort(first);
    std::ranges::sort(second);
    EXPECT_EQ(first, second);
    EXPECT_EQ(std::ranges::adjacent_find(first), first.end());
    const double held_out = std::reduce(x.begin(), x.end()) - std::reduce(first.begin(), first.end());
    EXPECT_DOUBLE_EQ(history["val_loss"][1], held_out / (static_cast<double>(rows) / 10));
  }
}

TEST(Fit, ValidatesOnTheTailOrOnOtherTables) {
  Model model = line();
  EXPECT_EQ(fit(model, counting(10), {},
                standing_still({.epochs = 1, .validation_split = 0.2, .validate_on_tail = true}))["val_loss"][0],
            8.5);
  const std::vector<double> other{1, 5};
  const std::vector<double> weights{3, 1};
  const History history =
      fit(model, counting(10), {}, standing_still({.epochs = 1, .validation = RowBlock{other, {}, weights}}));
  EXPECT_EQ(history["val_loss"], (std::vector{8.5, 2.0}));
  EXPECT_EQ(history["loss"], (std::vector{3.5, 4.5}));
}

TEST(Fit, ASampleWeightCountsAsRepeatedRows) {
  const auto trained = [](const std::vector<double>& x, const std::vector<double>& y, const Rows& weights) {
    Sequential model{Input(1, float64), DistributionLayer(heads::normal())};
    const History history = fit(model, x, y, {.epochs = 3, .sample_weights = weights, .optimizer = SGD(0.1)});
    std::vector<double> result = weights_of(model);
    result.push_back(history["loss"].back());
    return result;
  };
  // The row of weight 0 has an infinite loss.
  EXPECT_TRUE(all_near(trained({1, 2, 3}, {0.5, -1, 1e200}, std::vector<double>{30, 10, 0}),
                       trained({1, 1, 1, 2}, {0.5, 0.5, 0.5, -1}, {}), 1e-13));
}

TEST(Fit, AHeadMayStandInTheLossOrInTheModel) {
  const Forked data(40);
  const Head head = heads::mixture(2, heads::normal());
  Sequential with_head{Input(1), DistributionLayer(head, {.name = "out"})};
  Sequential plain{Input(1), Dense(head.width, linear, {.name = "out"})};
  // Assigning to the head too keeps it from taking its target's units.
  for (const auto& [path, parameter] : with_head.parameters()) {
    for (Parameter each : {plain.parameter(path), parameter}) each.assign(parameter.values());
  }
  fit(with_head, data.x, data.y, {.epochs = 2});
  fit(plain, data.x, data.y, {.epochs = 2, .loss = losses::negative_log_likelihood(head)});
  EXPECT_EQ(weights_of(plain), weights_of(with_head));
}

TEST(Fit, PenaltiesJoinTheLossAndItsGradient) {
  Sequential model{Input(1, float64), Dense(1, linear,
                                            {.kernel_initializer = initializers::constant(-2),
                                             .kernel_penalty = {.l1 = 0.1, .l2 = 0.01},
                                             .use_bias = false})};
  const std::vector<double> zero{0};
  EXPECT_NEAR(fit(model, zero, zero, {.epochs = 1, .loss = losses::squared_error(), .optimizer = SGD(1)})["loss"][0],
              0.2 + 0.04, 1e-15);
  EXPECT_NEAR(weights_of(model)[0], -2 + 0.1 + 0.04, 1e-15);
}

TEST(Fit, TheSameSeedGivesTheSameBitsOnAnyNumberOfThreads) {
  const Forked data(3000);
  const auto trained = [&](int threads, std::uint64_t seed) {
    // Wide enough that a batch is shared out.
    Sequential model{Input(1), Dense(200, relu), Dropout(0.1), Dense(200, tanh),
                     DistributionLayer(heads::mixture(3, heads::normal()))};
    const History history = fit(
        model, data.x, data.y,
        {.epochs = 2, .batch_size = 1000, .validation_split = 0.3, .seed = seed, .execution = {.threads = threads}});
    model.set_execution({.threads = threads});
    return std::tuple(weights_of(model), history.series, model.log_prob(data.x, data.y).values());
  };
  const auto expected = trained(1, 5);
  EXPECT_TRUE(trained(2, 5) == expected);
  EXPECT_TRUE(trained(7, 5) == expected);
  EXPECT_FALSE(trained(1, 6) == expected);
}

TEST(Fit, TwoComponentsFindTwoClustersWithAnySeed) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Generator generator{seed};
    std::vector<double> x(2000);
    std::vector<double> y(2000);
    for (std::size_t row = 0; row < y.size(); ++row) {
      x[row] = generator.normal();
      y[row] = (row % 2 == 0 ? 3 : -3) + 0.5 * generator.normal();
    }
    Sequential model({Input(1), Dense(16, elu), DistributionLayer(heads::mixture(2, heads::normal()))}, {.seed = seed});
    const History history = fit(model, x, y, {.epochs = 40, .seed = seed});
    // Five standard errors; a collapsed mixture has 2.53.
    EXPECT_NEAR(history["loss"].back(), 1.4189, 5 * std::sqrt(0.5 / 2000)) << "seed " << seed;
    EXPECT_NEAR(model.predict(std::vector<double>{0}).cdf(0.0).item(), 0.5, 0.06) << "seed " << seed;
  }
}

TEST(Fit, AFrozenLayerStaysUntilACallbackThawsIt) {
  struct Thaw final : Callback {
    void on_epoch_end(Training& training) override {
      kernels.push_back(training.model().parameter("hidden/kernel").values());
      training.model().freeze(false);
    }
    std::vector<std::vector<double>> kernels;
  } thaw;
  const Forked data(40);
  Model model = small_model();
  model.parameter("hidden/kernel").freeze();
  const std::vector<double> before = model.parameter("hidden/kernel").values();
  fit(model, data.x, data.y, {.epochs = 2, .optimizer = AdamW(0.1, 0.5), .callbacks = {thaw}});
  EXPECT_EQ(thaw.kernels[0], before);
  EXPECT_NE(thaw.kernels[1], before);
  model.freeze();
  EXPECT_TRUE(throws([&] { fit(model, data.x, data.y); }, {"no trainable parameter"}));
}

TEST(Fit, NamedLossesAreWeightedAndACallbackCanChangeAWeight) {
  struct Anneal final : Callback {
    void on_epoch_end(Training&) override { weight.assign({10}); }
    void track(Tracker& tracker) override { tracker("weight", weight); }
    Parameter weight = Parameter::buffer(0.5, float64);
  } anneal;
  const Tensor x = Input(1, float64);
  const Tensor y = line()(x);
  Model model(x, {{"same", y}, {"double", 2.0 * y}});
  const std::vector<double> one{1};
  const std::vector<double> five{5};
  const Loss loss =
      losses::weighted({{"double", losses::squared_error(), anneal.weight}, {"same", losses::squared_error(), 2.0}});
  const History history =
      fit(model, one, {five, five}, {.epochs = 2, .loss = loss, .optimizer = SGD(0), .callbacks = {anneal}});
  EXPECT_EQ(history["double_loss"], (std::vector<double>{9, 9}));
  EXPECT_EQ(history["same_loss"], (std::vector<double>{16, 16}));
  EXPECT_EQ(history["loss"], (std::vector{0.5 * 9 + 32, 10.0 * 9 + 32}));
}

TEST(Fit, BadInputIsRefusedBeforeTraining) {
  Model model = small_model();
  const std::vector<double> before = weights_of(model);
  Forked data(20);
  const std::vector<double> none;
  const std::vector<double> one{1};
  EXPECT_TRUE(throws<DataError>([&] { fit(model, none, none); }, {"no rows"}));
  EXPECT_TRUE(throws<DataError>([&] { fit(model, one, one, {.validation_split = 0.1}); }, {"one row", "validation"}));
  EXPECT_TRUE(throws<ShapeError>([&] { fit(model, data.x, one); }, {"the target has 1 rows", "the input has 20"}));
  EXPECT_TRUE(throws<ShapeError>([&] { fit(model, Rows(data.x).subrows(0, 10), Rows(data.y, 2)); },
                                 {"target has 2 column(s)", "needs 1"}));
  EXPECT_TRUE(throws<ShapeError>([&] { fit(model, data.x, {}); }, {"takes 1 target table(s), but 0"}));
  EXPECT_TRUE(throws<DataError>([&] { fit(model, one, one, {.sample_weights = std::vector{-1.0}}); },
                                {"weight is -1 at row 0"}));
  EXPECT_TRUE(throws<DataError>([&] { fit(model, one, one, {.sample_weights = std::vector{0.0}}); }, {"sum to 0"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { fit(model, one, one, {.epochs = 0}); }, {"epochs is 0"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { fit(model, one, one, {.batch_size = -1}); }, {"batch_size is -1"}));
  EXPECT_TRUE(throws<FileError>([&] { fit(model, one, one, {.callbacks = {Checkpoint("no/such/folder/m.h5")}}); },
                                {"no/such/folder/m.h5"}));
  data.x[13] = NAN;
  EXPECT_TRUE(throws<DataError>([&] { fit(model, data.x, data.y); }, {"the input holds NaN at row 13, column 0"}));
  Model plain = line();
  EXPECT_TRUE(throws([&] { fit(plain, one, one); }, {"no distribution", "FitOptions::loss"}));
  EXPECT_EQ(weights_of(model), before);
  EXPECT_FALSE(optimizer_of(model));
}

TEST(Fit, ALossThatIsNotFiniteNamesTheRowAndHarmsNeitherModelNorFile) {
  const Folder folder;
  Forked data(40);
  Model model = small_model();
  const FitOptions options{.epochs = 1, .batch_size = 10, .callbacks = {Checkpoint(folder / "m.h5")}, .shuffle = false};
  fit(model, data.x, data.y, options);
  const std::string file = read_file(folder / "m.h5");
  data.y[25] = 1e30;
  EXPECT_TRUE(throws<NumericError>([&] { fit(model, data.x, data.y, options); }, {"epoch 2, step 7", "row 25 is inf"}));
  EXPECT_EQ(read_file(folder / "m.h5"), file);
  EXPECT_TRUE(std::ranges::all_of(weights_of(model), [](double weight) { return std::isfinite(weight); }));
}

TEST(Fit, WeightsThatOverflowAreNeverSaved) {
  for (const int every_steps : {0, 1}) {
    const Folder folder;
    Sequential model{Input(1), Dense(1)};
    const std::vector<double> x{1e3};
    const FitOptions options{.loss = losses::squared_error(),
                             .optimizer = SGD(1e38),
                             .callbacks = {Checkpoint(folder / "m.h5", {.every_steps = every_steps})}};
    EXPECT_TRUE(throws<NumericError>([&] { fit(model, x, x, options); }, {"dense/bias", "learning rate"}));
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }
}

TEST(Fit, AGradientThatIsNotFiniteNamesItsParameter) {
  Model model = line();
  const FitOptions options{.loss = [](const Outputs& outputs) { return sqrt(outputs.tensor() - 1.0); }};
  EXPECT_TRUE(throws<NumericError>([&] { fit(model, std::vector{1.0}, {}, options); },
                                   {"step 1", "gradient of \"dense/kernel\""}));
}

TEST(Fit, TheProgressBarEndsOnTheLastEpoch) {
  Model model = line();
  ::testing::internal::CaptureStderr();
  fit(model, counting(3), {}, standing_still({.epochs = 4, .progress = true}));
  EXPECT_TRUE(contains(::testing::internal::GetCapturedStderr(), {"[####################] epoch 4/4  loss 1.0000"}));
}

TEST(Losses, AWeightMultipliesThatOfTheLossWithin) {
  const Parameter w(1.0);
  const Tensor x = Input(1);
  Model model(x, x * w, {.parameters = {{"w", w}}});
  const Loss doubled = losses::weighted({{"output", losses::squared_error(), 2.0}});
  const History history = fit(model, std::vector{1.0}, std::vector{3.0},
                              {.epochs = 1, .loss = losses::weighted({{"output", doubled, 5.0}})});
  EXPECT_EQ(history["loss"][0], 5 * 2 * (3 - 1) * (3 - 1));
}

}  // namespace
}  // namespace mixden::test

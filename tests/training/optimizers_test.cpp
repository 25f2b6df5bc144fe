#include <cmath>

#include "core/json.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using detail::Json;

/// Written by tests/python/make_keras_reference.py.
Json keras() { return Json::parse(read_file(source_file("tests/data/keras.json"))); }

const std::vector<double> one_row{1};

struct Bowl final : Module {
  explicit Bowl(DType dtype = float64) : weights(Tensor{1, -2, 0.5}, dtype) {}
  void track(Tracker& tracker) override { tracker("weights", weights); }

  Objective objective() const {
    return {*this, {Input(1)}, Tensor{3, 0.1, 1e-7} * square(weights - Tensor{0.2, 1, -1})};
  }

  Parameter weights;
};

std::map<std::string, Optimizer> cases() {
  return {{"sgd", SGD(0.1)},
          {"momentum", SGD({.learning_rate = 0.1, .momentum = 0.9})},
          {"nesterov", SGD({.learning_rate = 0.1, .momentum = 0.9, .nesterov = true})},
          {"rmsprop", RMSprop(0.1)},
          {"rmsprop_momentum", RMSprop({.learning_rate = 0.1, .rho = 0.8, .momentum = 0.5})},
          {"adam", Adam(0.1)},
          {"adamw", AdamW(0.1, 0.2)},
          {"clip_norm", SGD({.learning_rate = 0.1, .clip = {.norm = 1}})},
          {"clip_value", SGD({.learning_rate = 0.1, .clip = {.value = 0.7}})},
          {"cosine", SGD({.learning_rate = schedules::cosine(0.1, 5, 0.2)})},
          {"exponential", Adam({.learning_rate = schedules::exponential(0.1, 3, 0.5)})}};
}

TEST(Optimizers, FollowKerasStepByStep) {
  const Json reference = keras()["optimizers"];
  ASSERT_EQ(reference.size(), cases().size());
  for (const DType dtype : {float64, float32}) {
    for (auto& [name, optimizer] : cases()) {
      const Bowl bowl(dtype);
      Objective objective = bowl.objective();
      std::vector<double> trajectory;
      for (int step = 0; step < 8; ++step) {
        optimizer.step(objective(one_row));
        for (const double weight : bowl.weights.values()) trajectory.push_back(weight);
      }
      // Keras does some of its arithmetic in float32 whatever it is given.
      EXPECT_TRUE(all_near(trajectory, reference.at(name), dtype == float64 ? 1e-7 : 2e-6)) << name;
    }
  }
}

TEST(Optimizers, EachGoesOnFromAFileOrACopyToTheSameBits) {
  const Folder folder;
  for (auto& [name, optimizer] : cases()) {
    const auto train = [](const Bowl& bowl, Optimizer& with) {
      Objective objective = bowl.objective();
      for (int step = 0; step < 5; ++step) with.step(objective(one_row));
    };
    const Bowl bowl;
    train(bowl, optimizer);
    save(folder / "m.h5", {{"model", bowl}, {"optimizer", optimizer}});
    Optimizer copy = optimizer;
    train(bowl, optimizer);

    Bowl restored;
    Optimizer fresh = cases().at(name);
    restore(folder / "m.h5", {{"model", restored}, {"optimizer", fresh}});
    train(restored, fresh);
    EXPECT_EQ(weights_of(restored), weights_of(bowl)) << name;
    restore(folder / "m.h5", restored);
    train(restored, copy);
    EXPECT_EQ(weights_of(restored), weights_of(bowl)) << name;
  }
}

TEST(Optimizers, ClippingSurvivesGradientsWhoseSquaresOverflow) {
  const Bowl bowl(float32);
  Objective objective(bowl, {Input(1)}, Tensor{3e25, 4e25, 0} * bowl.weights);
  SGD({.learning_rate = 1, .clip = {.norm = 1}}).step(objective(one_row));
  EXPECT_TRUE(all_near(bowl.weights.values(), {0.4, -2.8, 0.5}, 1e-6));
}

TEST(Optimizers, BadOptionsAreNamed) {
  EXPECT_TRUE(throws([] { Adam(-1).learning_rate(); }, {"learning rate is -1"}));
  EXPECT_TRUE(throws([] { Adam({.beta_2 = 1}).learning_rate(); }, {"beta_2 is 1"}));
  EXPECT_TRUE(throws([] { SGD({.momentum = NAN}).learning_rate(); }, {"momentum is nan"}));
  EXPECT_TRUE(throws([] { schedules::cosine(0.1, 0); }, {"steps is 0"}));
}

TEST(Schedules, AWarmUpRisesInEqualStepsAndThenHandsOver) {
  const Schedule schedule = schedules::warm_up(4, schedules::cosine(1, 2));
  std::vector<double> rates(8);
  for (int step = 0; step < 8; ++step) rates[step] = schedule(step);
  EXPECT_TRUE(all_near(rates, {0.25, 0.5, 0.75, 1, 1, 0.5, 0, 0}, 1e-15));
}

double loss_of(const Loss& loss, const std::vector<double>& target) {
  const Parameter row(Tensor{0.5, -1, 3}, float64);
  const Tensor x = Input(1, float64);
  Model model(x, row * x, {.parameters = {{"row", row}}});
  return fit(model, one_row, Rows(target, static_cast<int>(target.size())), {.epochs = 1, .loss = loss})["loss"][0];
}

TEST(Losses, MatchKeras) {
  const Json reference = keras();
  const std::vector<double> soft{0.2, 0, 0.8};
  EXPECT_NEAR(loss_of(losses::cross_entropy(), soft), reference["cross_entropy"], 1e-12);
  EXPECT_NEAR(loss_of(losses::cross_entropy(), {1}), reference["sparse_cross_entropy"], 1e-12);
  // Keras computes these two in float32 whatever it is given, so the closed forms supply the other digits.
  const double squared = loss_of(losses::squared_error(), soft);
  EXPECT_FLOAT_EQ(squared, reference["squared_error"]);
  EXPECT_NEAR(squared, (0.09 + 1 + 4.84) / 3, 1e-12);
  const double binary = loss_of(losses::binary_cross_entropy(), soft);
  EXPECT_FLOAT_EQ(binary, reference["binary_cross_entropy"]);
  EXPECT_NEAR(binary, (std::log((1 + std::exp(0.5)) * (1 + std::exp(-1)) * (1 + std::exp(3))) - 0.1 - 2.4) / 3, 1e-12);
  EXPECT_TRUE(throws<NumericError>([] { loss_of(losses::cross_entropy(), {3}); }, {"row 0", "support"}));
  EXPECT_TRUE(throws<ShapeError>([] { loss_of(losses::squared_error(), {1, 2}); }, {"2 column(s)", "[3]"}));
}

TEST(Losses, UsersWriteTheirOwn) {
  EXPECT_EQ(loss_of([](const Outputs& y, const Tensor& target) { return abs(y.tensor() - target); }, {1, 1, 1}),
            0.5 + 2 + 2);
}

TEST(LayerNorm, MatchesKeras) {
  const Sequential model{Input(3, float64), LayerNorm()};
  EXPECT_TRUE(all_near(model.run(Rows(std::vector{0.5, -1.0, 3.0}, 3)).tensor().values(), keras()["layer_norm"], 1e-7));
}

class Multi : public ::testing::Test {
 protected:
  History train(const Optimizer& optimizer) {
    return fit(model, data.x, data.y, {.epochs = 1, .batch_size = 10, .optimizer = optimizer});
  }

  const Forked data{30};
  const Dense hidden{4, tanh, {.name = "hidden"}};
  Sequential model{Input(1), hidden, DistributionLayer(heads::normal(), {.name = "head"})};
};

TEST_F(Multi, AllThreeCountThreeStepsAndEachMovesOnlyItsOwn) {
  const std::vector<double> before = weights_of(hidden);
  const std::vector<double> head_before = model.parameter("head/kernel").values();
  train(MultiOptimizer({{"still", SGD(0), {hidden}}, {"moving", Adam(0.1), {"head"}}}));
  const Optimizer optimizer = *optimizer_of(model);
  EXPECT_EQ(optimizer.steps(), 3);
  EXPECT_EQ(optimizer.part("still").steps(), 3);
  EXPECT_EQ(optimizer.part("moving").steps(), 3);
  EXPECT_EQ(weights_of(hidden), before);
  EXPECT_NE(model.parameter("head/kernel").values(), head_before);
}

TEST_F(Multi, LikePartsAreOneOptimizer) {
  Model single = model.clone();
  fit(single, data.x, data.y, {.epochs = 1, .batch_size = 10, .optimizer = Adam(0.1)});
  train(MultiOptimizer(
      {{"a", Adam(0.1), {"hidden/kernel", "head/bias"}}, {"b", Adam(0.1), {"hidden/bias", "head/kernel"}}}));
  EXPECT_EQ(weights_of(model), weights_of(single));
}

TEST_F(Multi, EveryParameterIsClaimedExactlyOnce) {
  const std::vector<double> before = weights_of(model);
  EXPECT_TRUE(throws([&] { train(MultiOptimizer({{"a", SGD(), {hidden, "head"}}, {"b", SGD(), {"head/bias"}}})); },
                     {"\"head/bias\" is claimed by two", "\"a\" and \"b\""}));
  EXPECT_TRUE(throws([&] { train(MultiOptimizer({{"a", SGD(), {hidden}}})); },
                     {"no optimizer claims", "head/bias", "head/kernel"}));
  EXPECT_TRUE(throws([&] { train(MultiOptimizer({{"a", SGD(), {"hid", "head"}}})); }, {"\"hid\"", "no path"}));
  EXPECT_TRUE(throws([&] { train(MultiOptimizer({{"a", SGD(), {Dense(1)}}})); }, {"not part of the model"}));
  EXPECT_EQ(weights_of(model), before);
}

TEST(Optimizers, TheStateOfAnotherKindIsNotRestored) {
  const Folder folder;
  const Forked data(20);
  Model model = small_model();
  fit(model, data.x, data.y, {.epochs = 3, .optimizer = RMSprop()});
  const Optimizer saved = optimizer_of(model).value();
  save(folder / "run.h5", {{"model", model}, {"optimizer", saved}});

  Model fresh = small_model();
  Adam adam;
  const MutableRoots roots{{"model", fresh}, {"optimizer", adam}};
  EXPECT_TRUE(throws<FileError>([&] { restore(folder / "run.h5", roots); },
                                {"optimizer: rmsprop in the file, adam in the program"}));
  EXPECT_EQ(weights_of(fresh), weights_of(small_model()));
  EXPECT_EQ(restore(folder / "run.h5", roots, {.partial = true}).mismatched.size(), 1);
  EXPECT_EQ(weights_of(fresh), weights_of(model));
  EXPECT_EQ(adam.steps(), 0);

  RMSprop slower(1e-5);
  restore(folder / "run.h5", {{"optimizer", slower}});
  EXPECT_EQ(slower.steps(), 3);
}

}  // namespace
}  // namespace mixden::test

#include <cmath>
#include <set>

#include "core/json.hpp"
#include "support/checks.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {
namespace {

/// A model with one weight w, which each epoch's single step raises by the rate. The validation loss is |w − best|.
class Ramp : public ::testing::Test {
 protected:
  static Model fresh() {
    return Sequential{Input(1, float64),
                      Dense(1, linear, {.kernel_initializer = initializers::zeros(), .use_bias = false})};
  }

  History train(double best, FitOptions options) {
    const std::vector<double> one{1};
    const std::vector<double> far{1e6};
    const std::vector<double> goal{best};
    options.validation = {one, goal};
    options.loss = [](const Outputs& outputs, const Tensor& target) { return abs(outputs.tensor() - target); };
    options.optimizer = SGD(1);
    return fit(model, one, far, options);
  }

  void reload() {
    save(folder / "reload.h5", model);
    model = load(folder / "reload.h5");
  }

  double weight() const { return weights_of(model)[0]; }

  Model model = fresh();
  Folder folder;
};

TEST_F(Ramp, TheBestWeightsComeBackAlsoWhenTheEpochsRunOut) {
  EarlyStopping stopping({.patience = 5});
  EXPECT_EQ(train(37, {.epochs = 40, .callbacks = {stopping}}).epochs(), 40);
  EXPECT_EQ(weight(), 37);
  EXPECT_EQ(stopping.best_epoch(), 37);
}

TEST_F(Ramp, ValidationAndTheCallerSeeTheAverageWhileStepsMoveTheRawWeights) {
  // The decays are 0, 1/10, and then the 0.15 asked for.
  const double third = 1.9 + 0.85 * (3 - 1.9);
  const History history = train(0, {.epochs = 3, .weight_averaging = 0.15});
  EXPECT_TRUE(all_near(history["val_loss"], {1, 1.9, third}, 1e-15));
  EXPECT_EQ(history["loss"], (std::vector<double>{1e6, 1e6 - 1, 1e6 - 2}));
  EXPECT_DOUBLE_EQ(weight(), third);
}

TEST_F(Ramp, EarlyStoppingMayKeepTheLastWeights) {
  train(3, {.callbacks = {EarlyStopping({.patience = 2, .restore_best = false})}});
  EXPECT_EQ(weight(), 5);
}

TEST_F(Ramp, PatienceAndThePlateauCounterSurviveAResume) {
  const auto options = [](std::int64_t stop) {
    return FitOptions{
        .callbacks = {EarlyStopping({.patience = 10}), ReduceOnPlateau({.factor = 0.5, .patience = 9}), StopAt(stop)},
        .resume = true};
  };
  EXPECT_EQ(train(70, options(78)).epochs(), 78);
  EXPECT_EQ(weight(), 78);
  reload();
  const History history = train(70, options(-1));
  EXPECT_EQ(history.epochs(), 80);
  EXPECT_EQ(history["val_loss"][78], 9);
  EXPECT_EQ(history["val_loss"][79], 9.5);
  EXPECT_EQ(weight(), 70);

  reload();
  EXPECT_EQ(train(70, options(-1)).epochs(), 80);
  EXPECT_EQ(weight(), 70);
}

TEST_F(Ramp, ARunThatEndedCanBeLengthenedAsIfItHadBeenLonger) {
  train(3, {.epochs = 5, .callbacks = {EarlyStopping()}});
  reload();
  EXPECT_EQ(train(3, {.epochs = 7, .callbacks = {EarlyStopping()}, .resume = true})["val_loss"],
            (std::vector<double>{2, 1, 0, 1, 2, 3, 4}));
  EXPECT_EQ(weight(), 3);
}

TEST_F(Ramp, ThePlateauRuleCoolsDownAndStopsAtItsLeastRate) {
  const History history = train(
      0, {.epochs = 10,
          .callbacks = {ReduceOnPlateau({.factor = 0.5, .patience = 2, .cooldown = 1, .min_learning_rate = 0.2})}});
  EXPECT_EQ(history["learning_rate"], (std::vector<double>{1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25, 0.25, 0.2}));
}

TEST_F(Ramp, TheBestFileIsUntouchedByWorseEpochsAfterAResume) {
  const auto options = [&](int epochs) {
    return FitOptions{
        .epochs = epochs, .callbacks = {Checkpoint(folder / "best.h5", {.best_only = true})}, .resume = true};
  };
  train(3.3, options(3));
  const std::string best = read_file(folder / "best.h5");
  reload();
  train(3.3, options(6));
  EXPECT_EQ(read_file(folder / "best.h5"), best);
  EXPECT_EQ(weights_of(load(folder / "best.h5"))[0], 3);
}

TEST_F(Ramp, OnlyTheLastFilesStayAcrossAResume) {
  const auto options = [&](int epochs) {
    return FitOptions{.epochs = epochs,
                      .callbacks = {Checkpoint(folder / "run.h5", {.every_steps = 3, .keep_last = 2})},
                      .resume = true};
  };
  train(0, options(9));
  model = load(folder / "run-00000009.h5");
  train(0, options(13));
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) names.insert(entry.path().filename());
  EXPECT_EQ(names, (std::set<std::string>{"run-00000012.h5", "run-00000013.h5"}));
}

TEST_F(Ramp, TheCsvLogDropsWhatCameAfterTheCheckpoint) {
  const auto options = [&](int epochs) {
    return FitOptions{.epochs = epochs, .callbacks = {CsvLogger(folder / "log.csv")}, .resume = true};
  };
  train(2, options(1));
  const Model checkpoint = model.clone();
  train(2, options(5));
  model = checkpoint;
  train(2, options(3));
  EXPECT_EQ(read_file(folder / "log.csv"),
            "epoch,learning_rate,loss,val_loss\n1,1,1000000,1\n2,1,999999,0\n3,1,999998,1\n");
}

TEST_F(Ramp, AnUnknownMonitorListsTheSeries) {
  EXPECT_TRUE(throws([&] { train(0, {.callbacks = {EarlyStopping({.monitor = "accuracy"})}}); },
                     {"\"accuracy\"", "\"val_loss\""}));
}

TEST_F(Ramp, TensorBoardReadsEachStepOnceWhereverTheCheckpointFell) {
  if (!python()) GTEST_SKIP() << "run scripts/python-tools";
  // Before or after the logger, and at the step's end or the epoch's.
  for (const int variant : {0, 1, 2, 3}) {
    const std::string logs = folder / std::to_string(variant);
    const auto options = [&](int epochs) {
      FitOptions result{.epochs = epochs,
                        .callbacks = {TensorBoard(logs, 1),
                                      Checkpoint(folder / "run.h5", {.every_steps = variant / 2, .keep_last = 9})},
                        .resume = true};
      if (variant % 2 == 1) std::swap(result.callbacks[0], result.callbacks[1]);
      return result;
    };
    model = fresh();
    train(2, options(6));
    model = load(folder / "run-00000003.h5");
    train(2, options(5));

    const Outcome read = run({*python(), source_file("tests/python/read_events.py"), logs});
    ASSERT_EQ(read.status, 0) << read.err;
    const auto points = detail::Json::parse(read.out);
    EXPECT_EQ(points["val_loss"].dump(), "[[1,1.0],[2,0.0],[3,1.0],[4,2.0],[5,3.0]]") << variant;
    EXPECT_EQ(points["batch_loss"].dump(), "[[1,1000000.0],[2,999999.0],[3,999998.0],[4,999997.0],[5,999996.0]]")
        << variant;
  }
}

TEST(AnyCallback, ACloneOfOneGivenAsItsBaseKeepsItsBehaviour) {
  const std::shared_ptr<Callback> base = std::make_shared<StopAt>(3);
  const Forked data(40);
  Model model = small_model();
  fit(model, data.x, data.y, {.epochs = 5, .callbacks = {AnyCallback(base).clone()}});
  EXPECT_EQ(optimizer_of(model)->steps(), 3);
  EXPECT_FALSE(AnyCallback(std::shared_ptr<StopAt>()).clone());
}

}  // namespace
}  // namespace mixden::test

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

/// A user's callback whose state depends on every event that it has seen, in order.
struct Witness final : Callback {
  void on_step_end(Training& training) override { seen.push_back(training.batch_loss()); }
  void on_epoch_end(Training& training) override { seen.push_back(training.latest("val_loss") + generator.uniform()); }
  void track(Tracker& tracker) override {
    tracker("seen", seen);
    tracker("generator", generator);
  }

  std::vector<double> seen;
  Generator generator;
};

/// Saves at one event, and then fails as a crash would.
struct CrashAt final : Callback {
  CrashAt(std::string file, int event) : path(std::move(file)), left(event) {}
  void on_step_end(Training& training) override {
    if (--left != 0) return;
    save(path, training.model());
    throw std::runtime_error("crash");
  }
  void on_epoch_end(Training& training) override { on_step_end(training); }

  std::string path;
  int left;
};

class Resume : public ::testing::Test {
 protected:
  static constexpr int epochs = 6;
  static constexpr int batches = 3;

  /// `interruption` stands between callbacks with state, so a save falls in the middle of an event.
  static FitOptions options(const AnyCallback& interruption, int threads = 1) {
    const MultiOptimizer optimizer(
        {{"hidden", RMSprop({.learning_rate = 0.3, .momentum = 0.5}), {"hidden"}},
         {"head",
          AdamW({.learning_rate = schedules::warm_up(4, schedules::cosine(0.4, 30)), .clip = {.norm = 1}}),
          {"head"}}});
    return {.epochs = epochs,
            .batch_size = 16,
            .validation_split = 0.2,
            .optimizer = optimizer,
            .weight_averaging = 0.5,
            .callbacks = {Witness(), EarlyStopping({.patience = 9}), interruption,
                          ReduceOnPlateau({.factor = 0.5, .patience = 1, .min_delta = 0.2}), Witness()},
            .seed = 3,
            .resume = true,
            .execution = {.threads = threads}};
  }

  /// The file holds the weights, optimizer, position, history and callbacks, so equal bytes mean equal everything.
  std::string finish(Model model, int threads = 1) const {
    fit(model, data.x, data.y, options(StopAt(-1), threads));
    save(folder / "end.h5", model);
    return read_file(folder / "end.h5");
  }

  const Forked data{50};
  Folder folder;
};

TEST_F(Resume, StoppingAtAnyStepGivesTheSameBits) {
  const std::string expected = finish(small_model());
  const History history = history_of(load(folder / "end.h5"));
  ASSERT_LT(history["learning_rate"].back(), history["learning_rate"].front()) << "the plateau rule must take part";
  for (int step = 1; step <= epochs * batches; ++step) {
    Model model = small_model();
    fit(model, data.x, data.y, options(StopAt(step)));
    ASSERT_EQ(optimizer_of(model)->steps(), step);
    save(folder / "m.h5", model);
    EXPECT_TRUE(finish(load(folder / "m.h5"), 2) == expected) << "loaded at step " << step;
    Model rebuilt = small_model();
    restore(folder / "m.h5", rebuilt);
    EXPECT_TRUE(finish(rebuilt) == expected) << "restored at step " << step;
    EXPECT_TRUE(finish(model) == expected) << "in memory at step " << step;
  }
}

TEST_F(Resume, ASaveFromAnyCallbackEventGivesTheSameBits) {
  const std::string expected = finish(small_model());
  for (int event = 1; event <= epochs * (batches + 1); ++event) {
    Model model = small_model();
    ASSERT_THROW(fit(model, data.x, data.y, options(CrashAt(folder / "m.h5", event))), std::runtime_error);
    EXPECT_TRUE(finish(load(folder / "m.h5")) == expected) << "event " << event;
  }
}

TEST_F(Resume, FiveAdamStepsAndFiveMoreAfterLoadingAreTen) {
  const auto train = [&](Model& model, int last_step) {
    fit(model, data.x, data.y, {.batch_size = 16, .callbacks = {StopAt(last_step)}});
  };
  Model straight = small_model();
  train(straight, 10);
  Model first = small_model();
  train(first, 5);
  save(folder / "m.h5", first);
  Model second = load(folder / "m.h5");
  train(second, 10);
  EXPECT_EQ(weights_of(second), weights_of(straight));
  EXPECT_EQ(history_of(second).series, history_of(straight).series);
}

TEST_F(Resume, ACompleteRunKeepsTheLayersThatItsOptimizersClaim) {
  const Dense hidden(4, elu);
  const DistributionLayer head(heads::normal());
  Sequential model{Input(1), hidden, head};
  const FitOptions claiming{
      .epochs = 1, .optimizer = MultiOptimizer({{"a", SGD(), {hidden}}, {"b", Adam(), {head}}}), .resume = true};
  fit(model, data.x, data.y, claiming);
  fit(model, data.x, data.y, claiming);
  EXPECT_EQ(fit(model, data.x, data.y, {.epochs = 1}).epochs(), 2);
}

TEST(History, AnOutputNamedValDoesNotPassForValidation) {
  const Forked data(40);
  const Tensor x = Input(1);
  Model model(x, {{"val", DistributionLayer(heads::normal())(x)}, {"other", DistributionLayer(heads::normal())(x)}});
  const History history = fit(model, data.x, {data.y, data.y}, {.epochs = 1});
  EXPECT_FALSE(history.series.contains("val_loss"));
  EXPECT_TRUE(all_near(history["loss"], {history["val_loss_1"][0] + history["other_loss"][0]}, 1e-6));
}

TEST_F(Resume, AnotherRunIsRefusedWithTheReason) {
  Model model = small_model();
  fit(model, data.x, data.y, options(StopAt(4)));
  save(folder / "m.h5", model);
  const auto refused = [&](const std::function<void(FitOptions&)>& change, std::string_view reason) {
    FitOptions changed = options(StopAt(-1));
    change(changed);
    return throws<ArgumentError>([&] { fit(model, data.x, data.y, changed); }, {"cannot resume", reason});
  };
  EXPECT_TRUE(refused([](FitOptions& o) { o.batch_size = 8; }, "batch_size 16"));
  EXPECT_TRUE(refused([](FitOptions& o) { o.seed = 4; }, "seed 3"));
  EXPECT_TRUE(refused([](FitOptions& o) { o.optimizer = SGD(); }, "another optimizer"));
  EXPECT_TRUE(refused([](FitOptions& o) { o.callbacks.pop_back(); }, "callbacks/4/seen"));
  EXPECT_TRUE(
      refused([](FitOptions& o) { o.loss = losses::weighted({{"output", {}, 2.0}}); }, "another model or loss"));

  Forked other = data;
  other.y[49] += 1e-12;
  EXPECT_TRUE(throws([&] { fit(model, other.x, other.y, options(StopAt(-1))); }, {"cannot resume", "other data"}));
  Sequential with_relu{Input(1), Dense(8, relu, {.name = "hidden"}), Dropout(0.2),
                       DistributionLayer(heads::mixture(2, heads::normal()), {.name = "head"})};
  restore(folder / "m.h5", with_relu);
  EXPECT_TRUE(throws([&] { finish(with_relu); }, {"cannot resume", "another model"}));
  EXPECT_TRUE(finish(model) == finish(small_model())) << "the refusals must have changed nothing";
}

}  // namespace
}  // namespace mixden::test

// A program against release 1.0.0: models, training, saving and real time. Never edit it to suit a change.
#include <gmock/gmock.h>

#include <array>
#include <mixden/mixden.hpp>
#include <mixden/mpi.hpp>

#include "support/files.hpp"

namespace {

namespace md = mixden;
using ::testing::HasSubstr;
using Values = std::vector<double>;

auto Is(const Values& expected) { return ::testing::Pointwise(::testing::DoubleNear(1e-5), expected); }

/// y = 2x with noise of 0.1, whose entropy is −0.88.
struct Line {
  Line() {
    md::Generator generator{1};
    for (int row = 0; row < 600; ++row) y.push_back(2 * x.emplace_back(generator.uniform()) + 0.1 * generator.normal());
  }

  Values x;
  Values y;
};

md::Model line_model(std::uint64_t seed = 0) {
  return md::Sequential({md::Input(1), md::DistributionLayer(md::heads::normal(), {.name = "head"})},
                        {.name = "line", .seed = seed});
}

TEST(Api1, HeadsHaveTheirWidths) {
  namespace heads = md::heads;
  const double floor = heads::default_scale_floor;
  const md::Layout layout{.components = 2,
                          .dimensions = 2,
                          .order = {{md::Layout::weights}, {md::Layout::locations, md::Layout::scales}},
                          .components_last = false,
                          .weights_are_probabilities = false,
                          .scale_form = md::Layout::Scales::diagonal,
                          .scale_transform = md::Layout::Transform::exp,
                          .scale_floor = 0,
                          .family = md::Layout::Family::normal};
  const md::Head own{.width = 1,
                     .build = [](const md::Tensor& raw) { return md::Exponential(exp(select(raw, 0))); },
                     .start = [](double position) { return Values{position}; },
                     .scaling = md::TargetScaling::scale};
  const std::vector<std::pair<md::Head, int>> cases{{heads::normal(floor), 2},
                                                    {heads::logistic(floor), 2},
                                                    {heads::laplace(floor), 2},
                                                    {heads::gumbel(floor), 2},
                                                    {heads::student_t(floor, 2), 3},
                                                    {heads::log_normal(floor), 2},
                                                    {heads::gamma(), 2},
                                                    {heads::exponential(), 1},
                                                    {heads::weibull(), 2},
                                                    {heads::beta(), 2},
                                                    {heads::von_mises(), 2},
                                                    {heads::poisson(3), 1},
                                                    {heads::negative_binomial(3), 2},
                                                    {heads::bernoulli(), 1},
                                                    {heads::binomial(5.0), 1},
                                                    {heads::categorical(3), 3},
                                                    {heads::dirichlet(3), 3},
                                                    {heads::multivariate_normal(2, floor), 5},
                                                    {heads::multivariate_student_t(2, floor, 2), 6},
                                                    {heads::low_rank_normal(3, 1, floor), 9},
                                                    {heads::independent(2, own), 2},
                                                    {heads::blockwise({own, heads::beta()}), 3},
                                                    {heads::mixture(2, own), 4},
                                                    {heads::mixture({own, heads::gamma()}), 5},
                                                    {heads::zero_inflated(own), 2},
                                                    {heads::hurdle(own), 2},
                                                    {heads::from_layout(layout), 10}};
  for (const auto& [head, width] : cases)
    EXPECT_EQ((md::Sequential{md::Input(1), md::DistributionLayer(head)}.parameter_count()), 2 * width);
  EXPECT_EQ(md::Layout::preset("keras-mdn", 2, 2).width(), 10);
  EXPECT_THAT(md::Layout::preset_names(), ::testing::Contains("tfp-mixture-normal"));
}

TEST(Api1, LayersAndModels) {
  namespace first = md::initializers;
  for (const md::Initializer& initializer :
       {first::zeros(), first::normal(1), first::uniform(1), first::glorot_uniform(), first::glorot_normal(),
        first::he_uniform(), first::he_normal(), first::lecun_normal(), first::orthogonal()})
    EXPECT_EQ(
        (md::Sequential{md::Input(2), md::Dense(2, md::linear, {.kernel_initializer = initializer})}.parameter_count()),
        6);
  const md::Tensor x = md::Input(2, md::float64, "x");
  const md::Tensor z = md::Input(1);
  md::Parameter gain(md::Shape{}, first::constant(2), md::float32, {.l1 = 0, .l2 = 0});
  const md::Dense dense(2, md::relu,
                        {.name = "dense",
                         .kernel_initializer = first::ones(),
                         .bias_initializer = first::ones(),
                         .kernel_penalty = {},
                         .bias_penalty = {},
                         .use_bias = true});
  const md::Tensor h =
      dense(md::Standardize(md::Scaling::of(md::Rows(Values{0, 0, 2, 4}, 2)), md::float32, "units")(x));
  const md::Tensor joined =
      md::Concatenate(-1, "joined")(md::Dropout(0.5)(h), md::Lambda([&](const md::Tensor& v) { return gain * v; })(z));
  const md::DistributionLayer normal(
      [](const md::Tensor& loc, const md::Tensor& scale) { return md::Normal(loc[0], scale[0]); }, "normal");
  md::Model model({x, z},
                  {{"joined", md::Reshape({3, 1})(joined)}, {"normed", md::LayerNorm(1e-3)(h)}, {"y", normal(h, z)}},
                  {.name = "all", .seed = 1, .parameters = {{"gain", gain}}});
  model.set_execution({.threads = 1, .fusion = true});
  const md::Feeds feeds{md::Rows(Values{2, 4}, 2), Values{5}};
  const md::Outputs outputs = model.run(feeds, 0);
  EXPECT_THAT(outputs["joined"].tensor().values(), Is({3, 3, 10}));
  EXPECT_TRUE(outputs.items()[2].name == "y" && outputs.items()[2].value.is_distribution());
  EXPECT_NEAR(model.log_prob(feeds, Values{3}).item(), outputs["y"].distribution().log_prob(3.0).item(), 1e-6);
  EXPECT_EQ(std::tuple(dense.name(), dense.kind(), model.inputs().size(), model.outputs().items().size()),
            std::tuple("dense", "dense", 2U, 3U));
  EXPECT_EQ(dense.call({md::Input(2)}).only().tensor().shape(), md::Shape{2});
  EXPECT_THAT(model.summary(), HasSubstr("units"));
  const md::Model copy = model.clone();
  gain.assign({4});
  gain.freeze();
  EXPECT_FALSE(model.parameter("gain").is_trainable());
  EXPECT_EQ(copy.parameter("gain").item(), 2);
  const md::Sequential scaled{z, md::DistributionLayer(md::heads::normal(), md::Scaling{.mean = {100}, .stddev = {2}})};
  EXPECT_NEAR(scaled.predict(Values{0}).mean().item(), 100, 1e-5);
}

struct Watcher final : md::Callback {
  void on_begin(md::Training& training) override { is_fresh = !training.is_resumed() && training.rank() == 0; }
  void on_step_end(md::Training& training) override {
    steps = training.step();
    if (!std::isfinite(training.batch_loss())) training.stop();
  }
  void on_epoch_end(md::Training& training) override {
    EXPECT_EQ(training.latest("loss"), training.history()["loss"].back());
    training.optimizer().scale_learning_rate(0.95, 1e-6);
    if (training.epoch() == 60) training.finish();
  }
  void on_end(md::Training& training) override {
    has_ended = training.is_complete() && training.model().name() == "line";
  }
  void track(md::Tracker& tracker) override { tracker("steps", steps); }

  bool is_fresh = false;
  bool has_ended = false;
  std::int64_t steps = 0;
};

/// A cluster of one.
struct Alone final : md::Cluster {
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void all_reduce(std::span<double>) override {}
  void all_reduce(std::span<float>) override {}
  std::vector<std::string> all_gather(const std::string& text) override { return {text}; }
};

static_assert(std::derived_from<md::MpiCluster, md::Cluster> && std::default_initializable<md::MpiCluster>);

TEST(Api1, FitSaveAndLoad) {
  const md::test::Folder folder;
  const Line data;
  const Values weights(600, 1);
  md::Model model = line_model();
  Watcher watcher;
  Alone cluster;
  cluster.together([&] { EXPECT_EQ(cluster.gather("a").at(0), "a"); });
  const md::History history = md::fit(
      model, cluster.share(data.x), data.y,
      {.epochs = 100,
       .batch_size = 20,
       .validation_split = 0,
       .validate_on_tail = false,
       .validation = md::RowBlock{.x = data.x, .y = data.y, .sample_weights = weights},
       .sample_weights = weights,
       .loss = md::losses::negative_log_likelihood(),
       .optimizer = md::Adam(
           {.learning_rate = 0.05, .beta_1 = 0.9, .beta_2 = 0.99, .epsilon = 1e-7, .clip = {.norm = 5, .value = 5}}),
       .weight_averaging = 0.9,
       .callbacks =
           {watcher, md::EarlyStopping({.monitor = "val_loss", .patience = 99, .min_delta = 0, .restore_best = true}),
            md::ReduceOnPlateau(
                {.monitor = "", .factor = 0.5, .patience = 9, .min_delta = 0, .cooldown = 1, .min_learning_rate = 0}),
            md::CsvLogger(folder / "log.csv"), md::TensorBoard(folder / "board", 100),
            md::Checkpoint(folder / "run.h5", {.best_only = false, .monitor = "", .every_steps = 600, .keep_last = 0})},
       .shuffle = true,
       .seed = 1,
       .resume = false,
       .progress = false,
       .execution = {},
       .shuffle_bytes = 1 << 20,
       .cluster = &cluster});
  EXPECT_TRUE(watcher.is_fresh && watcher.has_ended && history.series.contains("learning_rate"));
  EXPECT_EQ(std::tuple(history.epochs(), watcher.steps), std::tuple(60U, 1800));
  EXPECT_NEAR(history["val_loss"].back(), -0.88, 0.15);
  EXPECT_EQ(md::optimizer_of(md::load(folder / "run.h5")).value().steps(), 1800);

  md::calibrate(model, data.x, data.y);
  model.forget_training();
  md::save(folder / "model.h5", model);
  const md::Model loaded = md::load(folder / "model.h5", "model");
  EXPECT_TRUE(md::is_calibrated(loaded) && md::history_of(loaded).epochs() == 0);
  EXPECT_NEAR(md::conformal_interval(loaded, Values{0.5}, 0.9).high.item(), 1.164, 0.05);
  EXPECT_NEAR(md::conformal_region(loaded, Values{0.5}, 0.9, 0)[0][0].low, 0.836, 0.05);
}

TEST(Api1, LossesHaveTheirValues) {
  struct Once final : md::RowSource {
    std::optional<md::RowBlock> next() override { return std::exchange(block, std::nullopt); }
    std::optional<md::RowBlock> block;
  };
  const auto loss_of = [](const md::Loss& loss, const Values& y, bool as_normal = false) {
    const md::Tensor x = md::Input(1);
    const md::Tensor zeros = md::Dense(2, md::linear, {.kernel_initializer = md::initializers::zeros()})(x);
    md::Model model = as_normal ? md::Model(x, md::Normal(zeros[0], 1.0)) : md::Model(x, zeros);
    Once source;
    source.block = {Values{0}, md::Rows(y, static_cast<int>(y.size()))};
    return md::fit(model, source, {.epochs = 1, .loss = loss})["loss"][0];
  };
  namespace losses = md::losses;
  const md::Loss own = [](const md::Outputs& y, const md::Tensor& target) { return abs(y.tensor() - target); };
  const md::Loss term({{.output = "",
                        .function = [](const md::Outputs& y, const md::Tensor& t) { return y.tensor() + equal(t, t); },
                        .takes_target = true,
                        .weight = 3.0,
                        .allow = md::Loss::Allow::nan}});
  const double peak = 0.9189385;
  EXPECT_THAT(
      (Values{
          loss_of(own, {1, 2}), loss_of(term, {1, NAN}), loss_of(losses::squared_error(), {1, 3}),
          loss_of(losses::cross_entropy(), {1}), loss_of(losses::binary_cross_entropy(), {1, 0}),
          loss_of(losses::weighted({{.output = "output", .loss = own, .weight = 2.0}}), {1, 2}),
          loss_of(losses::negative_log_likelihood(md::heads::categorical(2)), {1}),
          loss_of(losses::negative_log_likelihood([](const md::Tensor& raw) { return md::Normal(raw[0], 1.0); }), {0}),
          loss_of(losses::with_missing_targets(), {0}, true),
          loss_of(losses::with_censored_targets(), {0, INFINITY}, true), loss_of(losses::crps(), {0}, true)}),
      Is({3, 3, 5, std::log(2), std::log(2), 6, std::log(2), peak, peak, std::log(2), 0.2336950}));
}

struct Gain final : md::Module {
  void track(md::Tracker& tracker) override {
    tracker.label("gain");
    tracker("weight", weight);
    tracker("scale", scale);
    tracker.setting("note", note);
    md::expose(tracker, "apply", {md::Input(1)}, [this](const md::Tensor& x) { return weight * scale * x; });
  }

  md::Parameter weight{md::Tensor(1.0), md::float32};
  md::Parameter scale = md::Parameter::buffer(1.0);
  std::string note;
};

TEST(Api1, ALoopOfOnesOwn) {
  const md::Schedule schedule = md::schedules::warm_up(2, md::schedules::cosine(0.1, 10, 0.5));
  EXPECT_THAT((Values{schedule(0), schedule(100), md::schedules::exponential(1, 2, 0.5)(4), md::Schedule(0.5).peak}),
              Is({0.05, 0.05, 0.25, 0.5}));
  // The loss is w², so the gradient is 2.
  const std::vector<std::pair<md::Optimizer, double>> cases{
      {md::SGD(0.1), 0.8},
      {md::SGD({.learning_rate = 0.1, .momentum = 0.5, .nesterov = true, .clip = {}}), 0.7},
      {md::RMSprop({.learning_rate = 0.1, .rho = 0.75, .momentum = 0, .epsilon = 1e-7, .clip = {}}), 0.8},
      {md::RMSprop(0.1), 1 - std::sqrt(0.1)},
      {md::Adam(0.1), 0.9},
      {md::AdamW(0.1, 0.5), 0.85},
      {md::MultiOptimizer({{.name = "all", .optimizer = md::SGD(0.1), .claims = {"weight"}}}), 0.8}};
  for (auto [optimizer, weight] : cases) {
    Gain gain;
    const md::Tensor x = md::Input(1);
    md::Objective objective(gain, {x}, square(gain.weight * x), {});
    md::Generator generator;
    const md::Gradients gradients = objective(Values{1}, generator);
    EXPECT_THAT((Values{gradients.loss(), gradients["weight"].item(), optimizer.learning_rate()}), Is({1, 2, 0.1}));
    optimizer.step(objective(Values{1}));
    EXPECT_NEAR(gain.parameters().back().parameter.item(), weight, 1e-5);
  }
  EXPECT_EQ(cases.back().first.part("all").steps(), 0);
}

TEST(Api1, ModulesSaveAndRestore) {
  const md::test::Folder folder;
  Gain gain;
  gain.weight.assign({3});
  md::SGD optimizer;
  md::save(folder / "all.h5", {{"model", gain}, {"optimizer", optimizer}});
  md::save_weights(folder / "weights.h5", gain);
  EXPECT_EQ(md::load(folder / "all.h5").part("apply").run(Values{2}).tensor().item(), 6);
  Gain other;
  other.initialize(1);
  other.freeze(true);
  const md::RestoreReport report =
      md::restore(folder / "weights.h5", other, {.partial = true, .rename = {{"model/weight", "model/scale"}}});
  EXPECT_EQ(other.scale.item(), 3);
  EXPECT_TRUE(report.missing.empty() && report.mismatched.empty() && report.extra.size() == 1) << md::to_string(report);
  EXPECT_TRUE(md::restore(folder / "all.h5", {{"model", other}, {"optimizer", optimizer}}).is_complete());
  EXPECT_THROW(md::import_keras(folder / "none.keras"), md::FileError);
  EXPECT_THROW(md::import_keras(folder / "none.keras", md::heads::normal()), md::FileError);
  EXPECT_THROW(md::import_keras(folder / "none.keras", md::Layout{}), md::FileError);
  md::Model model = line_model();
  EXPECT_THROW(md::restore_keras(folder / "none.keras", model), md::FileError);
}

TEST(Api1, Ensembles) {
  const md::Ensemble ensemble = md::Ensemble::from(md::Ensemble({line_model(1), line_model(2)}, "pair"));
  const Values x{1};
  const md::Uncertainty variance = ensemble.variance(x);
  EXPECT_NEAR((variance.noise + variance.disagreement).item(), ensemble.predict(x).variance().item(), 1e-5);
  EXPECT_GT(ensemble.entropy(x).disagreement.item(), 0);
  EXPECT_EQ(ensemble.members().size(), 2);
}

TEST(Api1, RealTime) {
  const md::Tensor x = md::Input(1);
  const md::Predictor predictor(md::Model(x, md::Normal(x[0], 1.0)));
  const md::Predictor::Field& field = predictor.field("scale");
  EXPECT_TRUE(predictor.layout().size() == 2 && field.path == "scale" && field.shape.empty());
  md::Predictor::Workspace workspace(predictor);
  md::Generator generator;
  const std::array three{3.0};
  const md::Predictor::Answer parameters = workspace.parameters(three);
  EXPECT_THAT((Values{parameters[field.offset], workspace.mean(three)[0], *workspace.mode(three).begin(),
                      workspace.quantile(three, 0.5)[0], workspace.log_prob(three, three)}),
              Is({1, 3, 3, 3, -0.9189385}));
  EXPECT_EQ(std::span<const double>(workspace.sample(three, generator)).size(), 1);

  md::Decoder decoder(md::heads::categorical(2), md::float64);
  std::array<double, 2> gradient{};
  EXPECT_NEAR(decoder.nll(std::array{0.0, 0.0}, std::array{1.0}, std::span<double>(gradient)), std::log(2), 1e-12);
  EXPECT_THAT((Values{gradient[0], decoder.mean(std::array{0.0, 0.0})[0]}), Is({0.5, 0.5}));
  EXPECT_NEAR(md::Decoder(md::Layout::preset("keras-mdn", 1, 1)).distribution(Values{4, 0, 0}).mean().item(), 4, 1e-6);
}

TEST(Api1, Sequences) {
  const md::RecurrentOptions options{.name = "gru",
                                     .activation = md::tanh,
                                     .recurrent_activation = md::sigmoid,
                                     .kernel_initializer = md::initializers::ones(),
                                     .recurrent_initializer = md::initializers::ones(),
                                     .kernel_penalty = {},
                                     .recurrent_penalty = {},
                                     .bias_penalty = {},
                                     .use_bias = true,
                                     .reset_after = true};
  const md::Tensor x = md::SequenceInput(1, {.padding = NAN, .dtype = md::float32, .name = "x"});
  md::Stepper plain(md::Sequential{x, md::GRU(1, options)});
  Values state(plain.state_size());
  plain.step(std::array{1.0}, state);
  EXPECT_NEAR(plain.output()[0], std::tanh(1) / (1 + std::exp(1)), 1e-6);

  const md::Sequential model{x, md::LSTM(2), md::DistributionLayer(md::heads::normal())};
  md::Stepper stepper(model);
  state.assign(stepper.state_size(), 0);
  stepper.step(std::array{1.0}, state);
  const double mean = model.predict(md::Rows(Values{1, NAN}, 2)).mean().item();
  EXPECT_THAT(
      (Values{stepper.mean()[0], stepper.mode()[0], stepper.quantile(0.5)[0], stepper.distribution().mean().item()}),
      Is(Values(4, mean)));
  md::Generator generator;
  EXPECT_LT(stepper.log_prob(stepper.sample(generator)), stepper.log_prob(std::array{mean}));
}

}  // namespace

// Every release must open the files that release 1.0.0 wrote, and give its answers. Never edit this to suit a change.
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "frozen/format_1_runs.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::frozen {
namespace {

using Json = nlohmann::json;
using test::all_near;
using Values = std::vector<double>;

std::string fixture(const std::string& name) { return test::source_file("tests/frozen/format_1/" + name); }
Json expected(const std::string& part) { return Json::parse(test::read_file(fixture("expected.json"))).at(part); }

// Instruction sets and releases may round differently.
constexpr double double_tolerance = 1e-8;
constexpr double single_tolerance = 1e-5;

void check_output(const Output& output, const Json& answers, double tolerance) {
  if (answers.contains("values")) {
    EXPECT_TRUE(all_near(output.tensor().values(), answers["values"], tolerance));
    return;
  }
  const Distribution distribution = output.distribution();
  EXPECT_EQ(distribution.kind(), answers["kind"].get<std::string>());
  const Tensor y = Tensor::shared(distribution.event_shape(), answers["y"]);
  EXPECT_TRUE(all_near(distribution.log_prob(y).values(), answers["log_prob"], tolerance));
  if (answers.contains("quantile")) {
    EXPECT_TRUE(all_near(distribution.quantile(0.3).values(), answers["quantile"], tolerance));
  }
  if (answers.contains("mean")) {
    EXPECT_TRUE(all_near(distribution.mean().values(), answers["mean"], tolerance));
  }
}

TEST(Format1, ModelsGiveTheirAnswersAlsoOnceSavedAgain) {
  const test::Folder folder;
  const Json models = expected("models");
  ASSERT_EQ(models.size(), 5);
  for (const auto& [file, answers] : models.items()) {
    save(folder / file, load(fixture(file)));
    for (const std::string& path : {fixture(file), folder / file}) {
      const Outputs outputs = load(path).run(Rows(answers["x"].get<Values>(), answers["width"]));
      ASSERT_EQ(outputs.items().size(), answers["outputs"].size());
      for (const auto& [name, output] : outputs.items()) {
        SCOPED_TRACE(::testing::Message() << path << ": " << name);
        const bool is_double = file == "operations.h5" || file == "families.h5";
        check_output(output, answers["outputs"].at(name), is_double ? double_tolerance : single_tolerance);
      }
    }
  }
}

TEST(Format1, LayersKeepTheirPathsAndWhatWasFrozen) {
  const Model model = load(fixture("layers.h5"));
  EXPECT_FALSE(model.parameter("odd%20name%2F%C3%A9/kernel").is_trainable());
  EXPECT_TRUE(model.parameter("inner/layer_norm/gamma").is_trainable());
  EXPECT_EQ(model.parameter("standardize/stddev").values(), (Values{2, 1, 4}));
  EXPECT_EQ(model.part("inner").run(Rows(Values(3), 3)).tensor().size(), 4);
}

TEST(Format1, AnEnsembleKeepsItsMembersAndItsCalibration) {
  const Ensemble ensemble = Ensemble::from(load(fixture("ensemble.h5")));
  EXPECT_EQ(ensemble.members().size(), 2);
  EXPECT_TRUE(all_near(conformal_interval(ensemble, Rows(numbers(4, 53), 2), 0.8).high.values(),
                       expected("models")["ensemble.h5"]["conformal_high"], single_tolerance));
}

TEST(Format1, AModuleLoadsAndRestores) {
  const Json answers = expected("machine");
  const Values encoded = load(fixture("module.h5")).part("encode").run(Rows(numbers(4, 53), 2)).tensor().values();
  EXPECT_TRUE(all_near(encoded, answers["encoded"], double_tolerance));
  EXPECT_EQ(weights_of(load(fixture("module.h5"), "other")).size(), 33);

  Machine machine;
  machine.encode(Input(2, float64));
  EXPECT_TRUE(restore(fixture("weights.h5"), machine).is_complete());
  EXPECT_EQ(weights_of(machine), answers["weights"].get<Values>());
  machine.initialize(1);
  EXPECT_TRUE(restore(fixture("module.h5"), machine).is_complete());
  EXPECT_EQ(weights_of(machine), answers["weights"].get<Values>());
  EXPECT_EQ(std::tuple(machine.generator.seed, machine.generator.counter, machine.mode, machine.label, machine.levels,
                       machine.rate, machine.limit),
            std::tuple(UINT64_MAX, 7U, Machine::Mode::busy, "naïve", Values{0.5, INFINITY}, 0.125, 0));
}

TEST(Format1, RunsGoOnFromTheMiddleOfAnEpoch) {
  const Json runs = expected("runs");
  ASSERT_EQ(runs.size(), 5);
  for (const auto& [name, answers] : runs.items()) {
    Model loaded = load(fixture("run_" + name + ".h5"));
    Model built = trainee();
    restore(fixture("run_" + name + ".h5"), built);
    for (Model& model : std::array{std::ref(loaded), std::ref(built)}) {
      SCOPED_TRACE(name);
      ASSERT_EQ(optimizer_of(model).value().steps(), 17);
      const test::Folder folder;
      Witness witness;
      const History history = train(model, name, folder.path(), {witness});
      EXPECT_EQ(witness.steps, answers["steps"]);
      EXPECT_TRUE(all_near(weights_of(model), answers["weights"], double_tolerance));
      for (const auto& [series, values] : answers["history"].items())
        EXPECT_TRUE(all_near(history[series], values, double_tolerance)) << series;
    }
  }
}

TEST(Format1, EstimatorsPredictAndResume) {
  const Json answers = expected("estimator");
  const test::Folder folder;
  const Table table = read_table(folder.write("table.csv", table_text()));
  const Table few = table.subrows(0, 6);
  const Estimator loaded = Estimator::load(fixture("estimator.h5"));
  EXPECT_EQ(loaded.classes(1), (std::vector<std::string>{"good", "poor"}));
  EXPECT_EQ(loaded.callbacks().size(), 5);
  EXPECT_EQ(loaded.chosen().components, 2);
  EXPECT_TRUE(all_near(loaded.log_prob(few).values(), answers["log_prob"], single_tolerance));
  EXPECT_TRUE(all_near(loaded.conformal_interval(few, 0.8).high.values(), answers["conformal_high"], single_tolerance));

  Estimator resumed(estimator_options());
  resumed.fit(table, {.callbacks = {Witness()}, .resume_from = fixture("run_estimator.h5")});
  EXPECT_TRUE(all_near(resumed.log_prob(few).values(), answers["resumed_log_prob"], 100 * single_tolerance));
}

// The structure is plain text within each file.
TEST(Format1, TheFilesUseEveryNameOfTheFormat) {
  std::string all;
  for (const auto& entry : std::filesystem::directory_iterator(fixture(""))) {
    if (entry.path().extension() == ".h5") all += test::read_file(entry.path());
  }
  const auto expect_all = [&](const std::string& key, const std::string& end, const std::string& names) {
    std::istringstream words(names);
    for (std::string name; words >> name;)
      EXPECT_NE(all.find(std::string("\"").append(key).append("\":\"").append(name).append(end)), std::string::npos)
          << name;
  };
  expect_all("op", "\"",
             "input state carry parameter constant random_uniform cast reshape gather concatenate sum max matmul "
             "stop_gradient spread when_training apply add subtract multiply divide maximum minimum less less_equal "
             "equal where chain abs floor sqrt exp expm1 log log1p sin cos tanh erfc negate square log1pmx sigmoid "
             "softplus relu elu lgamma digamma erfcx stirling stirling_derivative");
  expect_all("kernel", "",
             "normal_mixture normal_mixture_quantile log_gamma_p log_gamma_q log_beta_tail log_von_mises_tail quantile "
             "lower_shortfall upper_shortfall crps draw mean variance entropy kl_divergence");
  expect_all("kind", "\"",
             "normal logistic laplace gumbel log_normal student_t uniform gamma exponential poisson weibull beta "
             "von_mises deterministic negative_binomial bernoulli binomial categorical dirichlet "
             "multivariate_normal_diag multivariate_normal_tril multivariate_normal_low_rank multivariate_student_t "
             "independent mixture mixture_same_family truncated affine transformed joint_sequential joint_named "
             "blockwise custom model sequential ensemble function dense reshape concatenate dropout layer_norm "
             "standardize lambda distribution lstm gru sgd nesterov rmsprop adam multi early_stopping "
             "reduce_on_plateau checkpoint csv_logger tensorboard number date category");
  expect_all("bijector", "\"", "negate exp softplus sigmoid tanh");
}

// A run resumes at a position in this order. The saved runs pin it for a short table, and this for a long one.
TEST(Format1, TheRowsOfALongTableKeepTheirSplitAndOrder) {
  struct FirstLosses final : Callback {
    void on_step_end(Training& training) override {
      losses.push_back(training.batch_loss());
      if (losses.size() == 5) training.stop();
    }
    Values losses;
  } first;
  Values rows(40'000);
  std::iota(rows.begin(), rows.end(), 0);
  Sequential model{Input(1, float64), Dense(1)};
  const Loss row_number = [](const Outputs& y, const Tensor& row) { return 0.0 * y.tensor() + row; };
  fit(model, rows, rows,
      {.batch_size = 1, .validation_split = 0.25, .loss = row_number, .callbacks = {first}, .seed = 5});
  EXPECT_EQ(first.losses, (Values{8476, 16025, 9119, 32790, 13450}));
}

}  // namespace
}  // namespace mixden::frozen

// Programs against what is new in release 2.0.0: shapes, layers, estimators, forecasters and the command line. Never
// edit them to suit a change.
#include <gmock/gmock.h>

#include <array>
#include <mixden/mixden.hpp>
#include <mixden/testing/matchers.hpp>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>
#include <sstream>

#include "support/process.hpp"

namespace {

namespace md = mixden;
namespace heads = md::heads;
using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using Values = std::vector<double>;
using Words = std::vector<std::string>;

auto are_near(const Values& values, double tolerance = 1e-6) {
  return ::testing::Pointwise(::testing::DoubleNear(tolerance), values);
}

/// From −1 to 1, evenly spread. Each odd `stride` gives another order.
double spread(int row, int stride) { return (row * stride % 101 - 50) / 50.0; }

// An export starts another program, which an emulator cannot, so these are only compiled. test_api_2.py runs one.
static_assert(requires(const md::Estimator& estimator) {
  md::export_onnx(estimator, "model.onnx", md::OnnxOptions{.moments = false});
  md::export_onnx(estimator.model(), "model.onnx");
  md::Decoder(heads::from_onnx_layout("{}"), md::float64);
  md::PredictionWriter::Form::parquet;
});

TEST(Api2, FamiliesAndBounds) {
  const double half_normal_mean = std::sqrt(2 / std::numbers::pi);
  EXPECT_THAT((Values{md::JohnsonSU(-1.0, 2.0, 3.0, 4.0).quantile(0.5).item(),
                      md::TruncatedNormal(0.0, 1.0, 0.0, INFINITY).mean().item(),
                      md::Bounded(md::Normal(0.0, 1.0), 0.0, INFINITY).mean().item(),
                      md::GeneralizedPareto(2.0, 0.25).survival(8.0).item(),
                      md::Tweedie(4.0, 2.0, 1.5).variance().item(), md::Tweedie(4.0, 2.0, 1.5).log_prob(0.0).item(),
                      md::Gamma(4.0, 2.0).tempered({.spread = 2}).variance().item()}),
              are_near({3 + 4 * std::sinh(0.5), half_normal_mean, half_normal_mean, 1 / 16.0, 16, -2, 2}));

  const md::Distribution walk =
      md::JointSequential({md::Normal(1.0, 3.0), [](const auto& earlier) { return md::Normal(earlier[0], 4.0); }});
  EXPECT_TRUE(md::is_answered_from_draws(walk));
  EXPECT_NEAR(walk.marginal(1).quantile(0.841345).item(), 1 + 5, 1.5);

  for (const char* distribution :
       {R"({"family": "johnson_su", "skewness": 0, "tailweight": 1, "loc": 2, "scale": 1})",
        R"({"family": "truncated_normal", "loc": 2, "scale": 1, "low": 1, "high": 3})",
        R"({"family": "generalized_pareto", "scale": 1.5, "concentration": 0.25})",
        R"({"family": "tweedie", "mean": 2, "dispersion": 1, "power": 1.5})",
        R"({"family": "zero_inflated", "logits": 0, "base": {"family": "poisson", "rate": 4}})"}) {
    const Json request{{"distribution", Json::parse(distribution)}, {"query", "mean"}};
    EXPECT_NEAR(Json::parse(md::answer_query(request.dump())).at("value").get<double>(), 2, 1e-6) << distribution;
  }
}

TEST(Api2, Bijectors) {
  const md::CustomBijector power{
      .name = "power",
      .forward = [](const md::Tensor& x, const auto& p) { return pow(x, p[0]); },
      .inverse = [](const md::Tensor& y, const auto& p) { return pow(y, 1 / p[0]); },
      .inverse_log_det_jacobian = [](const md::Tensor& y,
                                     const auto& p) { return (1 / p[0] - 1) * log(y) - log(p[0]); },
      .domain = {0, INFINITY},
      .range = {0, INFINITY},
      .decreasing = false,
      .parameter_ranks = {0}};
  EXPECT_NEAR(md::Transformed(md::Exponential(1.0), md::Bijector::custom(power, {0.5})).log_prob(1.5).item(),
              std::log(3) - 2.25, 1e-6);
  const md::Bijector spline = md::Bijector::spline({-1, 0, 1}, {-1, 3, 4}, {1, 2, 1});
  EXPECT_NEAR(md::Transformed(md::Normal(0.0, 1.0), spline).cdf(3.0).item(), 0.5, 1e-6);
}

TEST(Api2, HeadsAndJointLayers) {
  md::Head own = heads::laplace();
  own.narrow = [](std::span<double> outputs, double factor) { outputs[1] += std::log(factor); };
  const md::Tensor x = md::Input(1);
  for (const md::Head& head : {heads::johnson_su(1e-6), heads::spline(4, 1e-6), heads::generalized_pareto(),
                               heads::tweedie(), heads::mixture(2, own)}) {
    const md::Distribution y = md::Model(x, md::DistributionLayer(head)(x)).predict(Values{0.5});
    EXPECT_NEAR(y.cdf(y.quantile(0.9)).item(), 0.9, 1e-3);
  }

  const md::Scaling scaling{{0, 1}, {1, 1}};
  const std::vector<md::Interval> box{{-1, 1}, {0, INFINITY}};
  for (const md::Distribution& joint : std::vector<md::Distribution>{
           md::DistributionLayer(heads::bounded(heads::multivariate_normal(2), box, scaling))(x),
           md::Autoregressive({heads::normal(), heads::normal()},
                              {.hidden = {2}, .target = scaling, .bounds = box, .name = "chain"})(x),
           md::SplineFlow(2, {.steps = 2,
                              .bins = 3,
                              .hidden = {2},
                              .target = scaling,
                              .bounds = box,
                              .widening = 1.0,
                              .name = "flow"})(x)}) {
    const Values scores = md::Model(x, joint).log_prob(Values{0, 0}, md::Rows(Values{0.5, 1, 0.5, -1}, 2)).values();
    EXPECT_TRUE(std::isfinite(scores[0]) && scores[1] == -INFINITY);
  }
}

TEST(Api2, LayersAndOperations) {
  struct Gate final : md::LayerBase {
    Gate() : LayerBase("gate") {}
    md::Outputs call(const std::vector<md::Tensor>& inputs) override {
      const md::Tensor& x = only(inputs);
      return x * sigmoid(weight("logits", x.shape(), md::initializers::zeros()));
    }
    void track(md::Tracker& /*tracker*/) override {}
  };
  const md::Tensor x = md::Input(4);
  const md::Tensor steps = reshape(x, {4, 1});
  const md::Tensor first = slice(x, 0, 1);
  const md::Initializer ones = md::initializers::constant(1);
  const md::Model model(
      x, {{"gate", md::make_layer<Gate>()(x)},
          {"embedding", md::Embedding(3, 2, {.name = "codes", .initializer = ones, .penalty = {}})(first)},
          {"periodic", md::PeriodicEmbedding(1, {.name = "waves", .stddev = 0.3, .units = 0})(first)},
          {"bins", md::PiecewiseLinearEmbedding(Values{0, 2, 4}, 2)(slice(x, 2, 3))},
          {"causal",
           md::Conv1D(1, 2, md::linear,
                      {.stride = 1, .dilation = 1, .padding = md::Padding::causal, .kernel_initializer = ones})(steps)},
          {"pool", md::Pool1D(md::Pooling::max, 2, {.stride = 2, .padding = md::Padding::valid})(steps)},
          {"set", md::GlobalPool(md::Pooling::mean)(steps, x > 2.5)},
          {"take", md::take(md::Tensor{10, 20, 30, 40, 50}, x)},
          {"matmul", matmul(reshape(x, {2, 1, 2}), reshape(x, {2, 2, 1}))}});
  md::Parameter(model.parameter("codes/embeddings")).assign({1, 2, 3, 4, 5, 6});
  md::Parameter(model.parameter("waves/frequencies")).assign({0.25});
  const md::Outputs outputs = model.run(md::Rows(Values{1, 2, 3, 4}, 4));
  for (const auto& [name, values] : std::map<std::string, Values>{{"gate", {0.5, 1, 1.5, 2}},
                                                                  {"embedding", {3, 4}},
                                                                  {"periodic", {0, 1}},
                                                                  {"bins", {1, 0.5}},
                                                                  {"causal", {1, 3, 5, 7}},
                                                                  {"pool", {2, 4}},
                                                                  {"set", {3.5}},
                                                                  {"take", {20, 30, 40, 50}},
                                                                  {"matmul", {5, 25}}})
    EXPECT_THAT(outputs[name].tensor().values(), are_near(values)) << name;
}

TEST(Api2, AHeadTakesItsUnitsFromItsFirstFit) {
  md::Sequential model{md::Input(1), md::DistributionLayer(heads::normal())};
  md::fit(model, Values{0, 0, 0, 0}, Values{990, 1010, 990, 1010},
          {.epochs = 1, .notify = [](const md::Notice& notice) { EXPECT_FALSE(notice.text.empty()); }});
  EXPECT_NEAR(model.predict(Values{0}).mean().item(), 1000, 5);
}

TEST(Api2, ScoresOfClassesOfWeightsAndOfJoints) {
  md::Evaluator weighted;
  const md::Tensor logits = md::Tensor::per_row(Values{-std::log(3), std::log(3)});
  const md::Distribution coin = md::Bernoulli::from_logits(logits[0]);
  weighted.add(coin, Values{0, 1}, {}, Values{1, 3});
  const md::TargetScores y = weighted.result().targets.at(0);
  EXPECT_THAT((Values{y.auc.value(), y.brier.value(), y.confusion.at(1).at(1) / y.confusion[0][0],
                      y.tenths.at(0).predicted, y.tenths[0].observed}),
              are_near({1, 1 / 16.0, 3, 0.25, 0}));
  EXPECT_EQ(y.classes, (Words{"0", "1"}));
  EXPECT_TRUE(y.conformal_sets.empty() && y.conformal_intervals.empty() && !y.baseline)
      << y.name << y.tenths[0].weight << y.tenths[0].error;

  const md::Evaluation counts = md::evaluate(md::Poisson(1.0), Values{0, 2.5}, {.levels = {0.5}});
  EXPECT_EQ(counts.impossible_rows, 1);
  EXPECT_THAT((Values{counts.nll, counts.targets.at(0).expected_coverages.at(0)}), are_near({11, 2.5 / std::exp(1)}));
  EXPECT_EQ(Json::parse(md::to_json(counts)).at("impossible_rows"), 1);

  const md::Distribution square = md::Independent(md::Uniform({-1.01, -1.01}, {1.01, 1.01}));
  const md::Distribution normal = md::MultivariateNormalDiag({0, 0}, {1, 1});
  const md::JointScores joint = md::evaluate(normal, md::Rows(Values{0, 0, 9, 9}, 2), {.levels = {0.5}}).joint.value();
  EXPECT_TRUE(joint.rows == 2 && joint.regions.at(0).level == 0.5 && joint.regions[0].coverage == 0.5)
      << joint.ranks.p_value;

  md::Generator generator{1};
  const auto draws = [&] {
    Values values(80);
    for (double& value : values) value = 2 * generator.uniform() - 1;
    return md::Rows(std::move(values), 2);
  };
  EXPECT_THAT(draws(), md::testing::IsJointlyDistributedLike(draws()));
  EXPECT_THAT(draws(), md::testing::JointlyFollows(square));
}

TEST(Api2, ArrowStreams) {
  static constexpr std::array numbers{1.5, 2.5};
  ArrowArrayStream stream{
      .get_schema =
          [](ArrowArrayStream*, ArrowSchema* out) {
            *out = {"g",    "x", nullptr, 0, 0, nullptr, nullptr, [](ArrowSchema* own) { own->release = nullptr; },
                    nullptr};
            return 0;
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* out) {
            static std::array<const void*, 2> buffers{nullptr, numbers.data()};
            *out = {
                2,      0, 0, 2, 0, buffers.data(), nullptr, nullptr, [](ArrowArray* own) { own->release = nullptr; },
                nullptr};
            // An array that is already released ends the stream.
            if (!std::exchange(self->private_data, nullptr)) out->release = nullptr;
            return 0;
          },
      .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
      .release = [](ArrowArrayStream* self) { self->release = nullptr; },
      .private_data = &stream};
  EXPECT_EQ(md::read_table(*md::open_arrow(&stream)).column("x").values, (Values{1.5, 2.5}));
}

class Api2Tables : public ::testing::Test {
 protected:
  /// y = 2x ± 0.1, whatever the region; `high` says whether x is positive. Each shop's units are its level ± 1.
  Api2Tables() {
    std::ostringstream text;
    text << "x,region,person,day,years,y,twin,claims,high\n";
    for (int row = 0; row < 202; ++row) {
      const double x = spread(row, 37);
      text << x << "," << (row % 3 == 0 ? "NA" : "west") << ",p" << row % 20 << "," << row / 2 << "," << 1 + row % 2
           << "," << 2 * x + 0.1 * spread(row, 11) + row * 1e-5 << "," << spread(row, 23) - x << ","
           << (1 + row % 2) * (2 + row % 3) << "," << (x > 0 ? "yes" : "no") << "\n";
    }
    data = folder.write("data.csv", text.str());
    text.str("");
    text << "shop,week,price,units\n";
    for (int row = 0; row < 84; ++row) {
      text << (row < 42 ? "a," : "b,") << row % 42 << "," << 2 + row % 3 << ",";
      if (row % 42 < 40) text << (row < 42 ? 20 : 50) + spread(row, 37);
      text << "\n";
    }
    sales = folder.write("sales.csv", text.str());
  }

  static md::EstimatorOptions brief(const Words& targets) {
    return {.targets = targets,
            .features = {"x", "region"},
            .components = 1,
            .hidden = {8},
            .batch_size = 32,
            .learning_rate = 0.03,
            .epochs = 40,
            .ensemble = 1,
            .not_missing = {"NA"}};
  }

  /// In the words, DATA, SALES and MODEL stand for those files, and @NAME for another one.
  std::string tool(const std::string& line) const {
    Words words;
    std::istringstream stream(line);
    for (std::string word; stream >> word;)
      words.push_back(word == "DATA"    ? data
                      : word == "SALES" ? sales
                      : word == "MODEL" ? folder / "model.h5"
                      : word[0] == '@'  ? folder / word.substr(1)
                                        : word);
    const md::test::Outcome outcome = md::test::run_mixden(words);
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome.err;
    return outcome.out;
  }

  md::Table table_of(const std::string& line) const { return md::read_table(folder.write("out.csv", tool(line))); }

  md::test::Folder folder;
  std::string data;
  std::string sales;
  const md::Table middle{{{"x", {0.5}}, {.name = "region", .texts = {"west"}}, {"years", {2}}, {"y", {1}}}};
};

TEST_F(Api2Tables, Forms) {
  const std::string path = folder.write("forms.csv", "code,cost\n007,$5\n8,(2)\nTotal,3\n");
  const md::Table table = md::read_table(path);
  EXPECT_EQ(table.column("cost").values, (Values{5, -2}));
  EXPECT_EQ(table.column("code").spellings.at(0).second, "007");
  EXPECT_EQ(md::read_table(path, {.all_rows = true}).rows(), 3);
}

TEST_F(Api2Tables, AnEstimatorServesAndExplains) {
  md::Estimator estimator(brief({"y"}));
  std::vector<md::Notice::Kind> kinds;
  estimator.fit(md::read_table(data), {.progress = true, .notify = [&](const md::Notice& notice) {
                                         kinds.push_back(notice.kind);
                                         if (notice.kind == md::Notice::Kind::warning) md::print_notice(notice);
                                       }});
  EXPECT_THAT(kinds, ::testing::Contains(md::Notice::Kind::info))
      << (kinds.at(0) == md::Notice::Kind::note || kinds[0] == md::Notice::Kind::progress);
  EXPECT_TRUE(estimator.has_known_order() && estimator.chosen().joint == "mixture" && !md::summary(estimator).empty());
  const md::Table table = estimator.read_table(data).subrows(0, 40);

  md::RowEncoder row(estimator, {"region", "x"});
  md::Predictor::Workspace workspace{md::Predictor(estimator.model())};
  EXPECT_NEAR(workspace.mean(row({"west", 0.5}))[0], 1, 0.2);
  row({"east", std::nullopt});
  EXPECT_TRUE(row.met_unseen_category());

  const md::Predictions predicted = md::predict_table(estimator, middle,
                                                      {.quantiles = {0.5},
                                                       .modes = 1,
                                                       .intervals = {0.9},
                                                       .regions = {0.9},
                                                       .uncertainty = false,
                                                       .log_prob = true,
                                                       .carry = {"region"},
                                                       .above = {-9},
                                                       .shortfall = {0.1}});
  for (const char* name : {"y_mean", "y_q0.5", "y_mode1", "y_above-9", "y_shortfall0.1"})
    EXPECT_NEAR(predicted.column(name).numbers.at(0), 1, 0.25) << name;
  EXPECT_TRUE(predicted.rows == 1 && predicted.column("region").texts == Words{"west"} &&
              predicted.column("y_region0.9").regions.at(0).size() == 1);
  EXPECT_THAT(md::to_csv(predicted), HasSubstr("y_low0.9"));
  std::string lines;
  md::write_json_lines(predicted, [&](std::string_view text) { lines += text; });
  EXPECT_TRUE(Json::parse(lines).contains("log_prob"));
  md::PredictionWriter writer(folder / "predicted.csv");
  md::predict_table(estimator, *estimator.open_table(data), {},
                    [&](const md::Predictions& block) { writer.write(block); });
  writer.finish();
  EXPECT_EQ(md::read_table(folder / "predicted.csv").rows(), 202);
  std::size_t draws = 0;
  md::sample_table(estimator, *md::open_table(data), 2, 1, [&](const md::Predictions& block) { draws += block.rows; });
  EXPECT_EQ(draws, 404);

  const md::EvaluationReport report = md::report(estimator, table, {.title = "Twice x"});
  report.save(folder / "report.html");
  EXPECT_THAT(report.html, HasSubstr("Twice x"));
  // A uniform from −2 to 2 has a CRPS of 2/3.
  const md::BaselineScores baseline = report.scores.baseline.value();
  EXPECT_THAT((Values{baseline.nll, baseline.crps.value()}), are_near({std::log(4), 2 / 3.0}, 0.25));
  EXPECT_TRUE(baseline.is_beaten && !baseline.is_cross_fitted);

  const md::Explanation explanation = md::explain(estimator, table, {.target = "y", .quantile = 0.9, .seed = 1});
  const md::Driver& driver = explanation.features.at(0);
  EXPECT_TRUE(driver.name == "x" && driver.score.value() > driver.score_error && explanation.scored_rows == 40)
      << explanation.varied_rows << explanation.band_levels.size() << explanation.classes.size();
  EXPECT_NEAR(driver.effects.centre, 2 / std::sqrt(3), 0.25);
  EXPECT_NEAR(driver.curve.at(3).aspects.centre, 2 * driver.curve[3].value, 0.25) << driver.curve[3].label;
  const md::RowExplanation one = md::explain_row(estimator, table, 7);
  EXPECT_NEAR(one.typical.centre + one.features.at(0).aspects.centre + one.features.at(1).aspects.centre,
              one.prediction.centre, 1e-4);
  EXPECT_TRUE(Json::parse(md::to_json(explanation)).contains("features") && Json::parse(md::to_json(one)).is_object());
  EXPECT_FALSE(md::to_string(explanation).empty() || md::to_string(one).empty());

  estimator.save(folder / "model.h5");
  EXPECT_THAT(md::describe_file(folder / "model.h5"), HasSubstr("region"));
  EXPECT_TRUE(Json::parse(md::describe_file_as_json(folder / "model.h5")).is_object());
  EXPECT_EQ(std::ranges::count(md::describe_options(), "exposure", &md::OptionDescription::name), 1);
}

TEST_F(Api2Tables, AnEstimatorTakesPartsOfYourOwnAndFactsOfItsTargets) {
  const md::Table table = md::read_table(data);
  const md::Trunk trunk = [](const md::Features& features, const md::TrunkSettings& settings) {
    const md::Features::Category& region = features.categories.at(0);
    EXPECT_TRUE(region.name == "region" && features.number_names == Words{"x"} && !features.cycles.defined() &&
                features.flat.defined() && settings.hidden.size() == 1);
    const md::Tensor own =
        md::concatenate({features.numbers, features.gaps, md::Embedding(region.count, 2)(region.code)});
    return md::concatenate({md::Dropout(settings.dropout)(own), md::dense_trunk(features, settings)});
  };
  md::Estimator own({.targets = {"y"},
                     .features = {"x", "region"},
                     .components = md::enough_components,
                     .hidden = {4},
                     .learning_rate = 0.03,
                     .epochs = 40,
                     .ensemble = 1,
                     .not_missing = {},
                     .trunk = trunk,
                     .head = heads::laplace(),
                     .group = "person",
                     .time = "",
                     .bounds = {},
                     .exposure = "",
                     .joint = ""});
  own.fit(table);
  EXPECT_NEAR(own.predict(middle).mean().item(), 1, 0.3);

  md::EstimatorOptions options = brief({"high"});
  options.conformal = 0.2;
  md::Estimator classifier(options);
  classifier.fit(table);
  const std::vector<int> set = md::conformal_set(classifier.model(), classifier.inputs(middle), 0.8).at(0);
  EXPECT_EQ(classifier.classes(0).at(set.at(0)), "yes");
  const md::SetScore sets = classifier.evaluate(table, {.levels = {0.8}}).targets.at(0).conformal_sets.at(0);
  EXPECT_TRUE(sets.level == 0.8 && sets.coverage > 0.6 && sets.size >= 1);

  options = brief({"y"});
  options.epochs = 1;
  const md::CrossValidation folds =
      md::cross_validate(options, table, {.folds = 2, .notify = [](const md::Notice&) {}});
  EXPECT_EQ(Json::parse(md::to_json(folds)).at("fold_nlls").size(), 2) << md::to_string(folds);
}

TEST_F(Api2Tables, AForecasterFindsEachSeriesLevel) {
  const md::Table table = md::read_table(sales);
  const md::ForecasterOptions options{.target = "units",
                                      .time = "week",
                                      .series = "shop",
                                      .horizon = 2,
                                      .season = 1,
                                      .known = {"price"},
                                      .features = {},
                                      .ignore = {},
                                      .categorical = {},
                                      .missing = {},
                                      .not_missing = {},
                                      .hidden = {4},
                                      .ensemble = 1,
                                      .epochs = 1,
                                      .batch_size = 500,
                                      .learning_rate = 0.02,
                                      .seed = 1};
  md::Forecaster fitted(options);
  fitted.fit(table);
  fitted.save(folder / "model.h5");
  const md::Forecaster forecaster = md::Forecaster::load(folder / "model.h5");
  const md::Predictions ahead = forecaster.forecast(table, {.quantiles = {0.5}});
  EXPECT_EQ(ahead.column("week").numbers, (Values{40, 41, 40, 41}));
  EXPECT_THAT(ahead.column("units_q0.5").numbers, are_near({20, 20, 50, 50}, 2));
  EXPECT_THAT(forecaster.forecast(table, {.total = true}).column("units_mean").numbers, are_near({40, 100}, 4));
  EXPECT_EQ(forecaster.forecast(table, {.horizon = 1, .paths = 3, .seed = 1}).column("path").numbers.size(), 6);

  const md::Backtest backtest = md::backtest(options, table, {.windows = 2});
  backtest.save(folder / "backtest.html");
  EXPECT_TRUE(backtest.steps.size() == 2 && backtest.forecasts.rows == 8 && backtest.overall.model.wql < 0.1)
      << backtest.totals.model.coverage << backtest.overall.naive.mase << md::to_string(backtest);
  EXPECT_TRUE(Json::parse(md::to_json(backtest)).contains("wql"));
}

TEST_F(Api2Tables, TheToolFitsPredictsAndExplains) {
  const std::string small =
      " --features x,region --components 1 --hidden 8 --batch-size 32 --ensemble 1 --output MODEL";
  for (const char* family : {"johnson_su --target y", "tweedie --target claims", "generalized_pareto --target claims",
                             "inflated_normal --target y"})
    tool(std::string("fit DATA --epochs 1 --family ").append(family).append(small));
  for (const char* joint : {"mixture", "autoregressive", "flow"})
    tool(std::string("fit DATA --target y,twin --epochs 1 --joint ").append(joint).append(small));

  tool("fit DATA --target claims --family poisson --exposure years --group person --epochs 1" + small);
  folder.write("years.csv", "x,region,years\n0,west,1\n0,west,3\n");
  const Values claims = table_of("predict MODEL @years.csv").column("claims_mean").values;
  EXPECT_NEAR(claims.at(1) / claims.at(0), 3, 1e-3);

  tool("fit DATA --target y --bounds y=-3:3 --time day --not-missing NA --all-rows --epochs 40 --learning-rate 0.03" +
       small);
  tool("predict MODEL @years.csv --above -3,3 --shortfall 0.1 --output @predicted.csv");
  EXPECT_THAT(md::read_table(folder / "predicted.csv").numbers({"y_above-3", "y_above3", "y_shortfall0.1"}).values(),
              are_near({1, 0, 0, 1, 0, 0}, 0.25));
  const Json scores = Json::parse(tool("evaluate MODEL DATA --json"));
  EXPECT_TRUE(scores.at("baseline").at("is_beaten").get<bool>() && scores["baseline"].contains("verdict") &&
              scores.contains("tenths") && scores.at("intervals").at(0).contains("expected_coverage"));
  const Json drivers = Json::parse(tool("explain MODEL @years.csv --target y --quantile 0.9 --seed 1 --json"));
  for (const char* key : {"name", "score", "centre", "spread", "tail", "curve"})
    EXPECT_TRUE(drivers.at("features").at(0).contains(key)) << key;
  EXPECT_TRUE(Json::parse(tool("explain MODEL @years.csv --row 1 --json")).contains("typical"));
}

TEST_F(Api2Tables, TheToolForecasts) {
  const std::string series =
      " SALES --target units --time week --series shop --horizon 2 --season 1 --known price --hidden 4 --ensemble 1 "
      "--epochs 1 --batch-size 500 --learning-rate 0.02 ";
  tool("fit" + series + "--output MODEL");
  EXPECT_THAT(table_of("forecast MODEL SALES --quantiles 0.5 --horizon 1").column("units_q0.5").values,
              are_near({20, 50}, 2));
  tool("forecast MODEL SALES --total --paths 3 --seed 1 --output @paths.csv");
  EXPECT_THAT(md::read_table(folder / "paths.csv").names(), IsSupersetOf({"shop", "week", "path", "units"}));
  const Json scores =
      Json::parse(tool("backtest" + series + "--windows 2 --json --report @fans.html --output @all.csv"));
  EXPECT_LT(scores.at("wql").get<double>(), 0.1);
  for (const char* key : {"mase", "coverage", "naive", "totals", "steps"}) EXPECT_TRUE(scores.contains(key)) << key;
}

// The expected values are what Keras itself gave.
TEST_F(Api2Tables, KerasDictsTakeAnOrder) {
  std::filesystem::copy_file(md::test::source_file("tests/data/keras/cases/keras3_dicts.keras"),
                             folder / "dicts.keras");
  const md::Model model =
      md::import_keras(folder / "dicts.keras",
                       md::KerasOrder{.inputs = {"temp", "wind"}, .outputs = {"mu", "log_sigma"}, .features = {}});
  EXPECT_NEAR(model.run({Values{1.3}, Values{-1.27}})["mu"].tensor().item(), -0.280799, 1e-5);
  tool(
      "import @dicts.keras --layout tfp-normal --inputs temp,wind --outputs mu,log_sigma --features t,w "
      "--target y --output MODEL");
  folder.write("row.csv", "t,w\n1.3,-1.27\n");
  EXPECT_NEAR(table_of("predict MODEL @row.csv").column("y_mean").values.at(0), -0.280799, 1e-5);
}

}  // namespace

#include <Eigen/Core>
#include <cmath>
#include <thread>

#include "support/checks.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Paths = std::vector<std::string>;

TEST(Dense, ComputesWhatEigenDoesFromAnyLayoutOfTheRows) {
  const Sequential model{Input(3, float64), Dense(2, relu, {.bias_initializer = initializers::constant(0.25)})};
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::vector<double> kernel = model.parameter("dense/kernel").values();
  const Eigen::MatrixXd wide = Eigen::MatrixXd::Random(70, 5);
  const Eigen::MatrixXd x = wide.middleCols(1, 3);
  const RowMajor y = ((x * Eigen::Map<const RowMajor>(kernel.data(), 3, 2)).array() + 0.25).max(0);
  const std::vector<double> expected(y.data(), y.data() + y.size());
  EXPECT_TRUE(all_near(model.run(x).tensor().values(), expected, 1e-14));
  EXPECT_TRUE(all_near(model.run(RowMajor(x)).tensor().values(), expected, 1e-14));
  EXPECT_TRUE(all_near(model.run(wide.middleCols(1, 3)).tensor().values(), expected, 1e-14));
  EXPECT_TRUE(all_near(model(Tensor::per_row(x)).tensor().values(), expected, 1e-14));
}

TEST(Dense, InitializersHaveTheirStatedVariance) {
  constexpr double in = 200;
  constexpr double out = 100;
  using namespace initializers;
  const std::vector<std::pair<Initializer, double>> cases{{glorot_uniform(), 2 / (in + out)},
                                                          {glorot_normal(), 2 / (in + out)},
                                                          {he_uniform(), 2 / in},
                                                          {he_normal(), 2 / in},
                                                          {lecun_normal(), 1 / in},
                                                          {normal(0.3), 0.09},
                                                          {uniform(0.3), 0.03}};
  for (const auto& [initializer, variance] : cases) {
    const Sequential model{Input(200), Dense(100, linear, {.kernel_initializer = initializer})};
    // Five standard errors of a normal sample's variance.
    EXPECT_NEAR(mean(flatten(square(model.parameter("dense/kernel")))).item() / variance, 1,
                5 * std::sqrt(2 / (in * out)));
  }
}

TEST(Model, TakesSeveralInputsAndGivesSeveralOutputs) {
  const Tensor a = Input(2, float64, "a");
  const Tensor b = Input(1, float64, "b");
  const Tensor joined = Concatenate()(a, b);
  const Lambda total([](const Tensor& x) { return sum(x); });
  const DistributionLayer normal([](const Tensor& loc, const Tensor& scale) { return Normal(loc, scale); });
  const Model model({a, b}, {{"column", Reshape({3, 1})(joined)}, {"guess", normal(total(joined), b[0])}});

  const std::vector<double> first{1, 2, 3, 4};
  const std::vector<double> second{5, 6};
  const Outputs outputs = model.run({Rows(first, 2), second});
  EXPECT_EQ(outputs["column"].tensor().shape(), (Shape{3, 1}));
  EXPECT_EQ(outputs["column"].tensor().values(), (std::vector<double>{1, 2, 5, 3, 4, 6}));
  EXPECT_EQ(outputs["guess"].distribution().mean().values(), (std::vector<double>{8, 13}));
  EXPECT_TRUE(throws([&] { outputs.tensor(); }, {"\"column\", \"guess\""}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { model.run({Rows(first, 2), first}); }, {"input \"b\" has 4 rows", "input \"a\" has 2"}));
}

TEST(Model, AddingALayerChangesNeitherTheNamesNorTheWeightsOfNamedOnes) {
  const Sequential before{Input(4), Dense(4, relu, {.name = "first"}), Dense(1, linear, {.name = "last"})};
  const Sequential after{Input(4), Dense(4), Dense(4, relu, {.name = "first"}), Dense(4),
                         Dense(1, linear, {.name = "last"})};
  EXPECT_EQ(paths_of(after), (Paths{"dense/bias", "dense/kernel", "dense_1/bias", "dense_1/kernel", "first/bias",
                                    "first/kernel", "last/bias", "last/kernel"}));
  for (const auto& [path, parameter] : before.parameters())
    EXPECT_EQ(after.parameter(path).values(), parameter.values());
}

TEST(Model, TheSeedDecidesTheFirstWeights) {
  const auto build = [](std::uint64_t seed) { return Sequential({Input(3), Dense(3)}, {.seed = seed}); };
  Model model = build(1);
  EXPECT_EQ(weights_of(model), weights_of(build(1)));
  EXPECT_NE(weights_of(model), weights_of(build(2)));
  model.initialize(2);
  EXPECT_EQ(weights_of(model), weights_of(build(2)));
}

TEST(Model, LikeTowersStartApartButChosenWeightsStay) {
  const auto tower = [] { return Sequential{Input(2), Dense(2)}; };
  const std::array towers{tower(), tower(), tower()};
  towers[2].parameter("dense/kernel").assign({1, 2, 3, 4});
  const Tensor x = Input(2);
  const Model model(x, towers[0](x) + towers[1](x) + towers[2](x));
  EXPECT_NE(weights_of(towers[0]), weights_of(towers[1]));
  EXPECT_EQ(towers[2].parameter("dense/kernel").values(), (std::vector<double>{1, 2, 3, 4}));
}

TEST(Model, ACapturedParameterNeedsAPath) {
  const Parameter gain(2.0);
  const Tensor x = Input(1);
  const Tensor y = Lambda([&](const Tensor& value) { return gain * value; })(x);
  EXPECT_TRUE(throws([&] { Model(x, y).summary(); }, {"belongs to no layer", "ModelOptions::parameters"}));
  EXPECT_EQ(paths_of(Model(x, y, {.parameters = {{"gain", gain}}})), Paths{"gain"});
}

TEST(Model, ALayerCalledInsideALambdaIsFound) {
  const Dense inner(1, softplus, {.name = "inner"});
  const Sequential model{Input(1), DistributionLayer([&](const Tensor& x) {
                           return JointSequential({Normal(x, 1.0), [&](const std::vector<Tensor>& earlier) {
                                                     return Normal(0.0, inner(earlier[0]));
                                                   }});
                         })};
  EXPECT_EQ(paths_of(model), (Paths{"inner/bias", "inner/kernel"}));
}

TEST(Model, MistakesInBuildingNameTheCauseAndThePlace) {
  const Dense dense(4, linear, {.name = "shared"});
  dense(Input(3));
  EXPECT_TRUE(throws<ShapeError>([&] { Sequential{Input(5), dense}.summary(); },
                                 {"step 1", "\"shared\"", "[5, 4]", "built with [3, 4]"}));
  EXPECT_TRUE(
      throws<ShapeError>([] { Sequential{Input(5), Reshape({2, 2})}.summary(); }, {"reshape", "[5]", "[2, 2]"}));
  EXPECT_TRUE(throws([] { Sequential{Dense(1)}.summary(); }, {"begin with an Input"}));
  EXPECT_TRUE(throws([] { Model(Input(1), Input(2, float32, "other")).summary(); },
                     {"\"other\"", "not among the model's inputs"}));
  EXPECT_TRUE(
      throws([] { Sequential{Input(1), Dropout(0.1, "a"), Dropout(0.1, "a")}.summary(); }, {"two layers", "\"a\""}));
  EXPECT_TRUE(throws([] { Sequential{Input(1), DistributionLayer(heads::normal()), Dense(1)}.summary(); },
                     {"is a distribution", "sample()"}));
  EXPECT_TRUE(throws([] { Dense(0).name(); }, {"units is 0"}));
  EXPECT_TRUE(throws([] { Dropout(1).name(); }, {"dropout rate is 1"}));
}

TEST(Model, BadRowsNameTheCauseAndThePlace) {
  const Model model = small_model();
  std::vector<double> x(100);
  EXPECT_TRUE(throws<ShapeError>([&] { model.predict(Rows(x, 2)); }, {"the input has 2 column(s)", "needs 1"}));
  x[77] = NAN;
  EXPECT_TRUE(throws<DataError>([&] { model.predict(x); }, {"the input holds NaN at row 77, column 0"}));
  x[77] = 1e300;
  EXPECT_TRUE(throws<DataError>([&] { model.predict(x); }, {"row 77", "too large for float32"}));
  EXPECT_EQ(model.predict(std::vector<double>()).mean().rows(), 0);
}

TEST(Model, ARowsResultDoesNotDependOnTheOthersOrOnTheCallingThread) {
  const Model model = small_model(37);
  const Forked data(150);
  const std::vector<double> together = model.log_prob(data.x, data.y).values();
  std::vector<double> alone(together.size());
  {
    std::vector<std::jthread> threads(3);
    for (std::size_t k = 0; k < threads.size(); ++k) {
      threads[k] = std::jthread([&, k] {
        for (std::size_t row = k; row < alone.size(); row += 3)
          alone[row] = model.log_prob(Rows(data.x).subrows(row, 1), Rows(data.y).subrows(row, 1)).item();
      });
    }
  }
  EXPECT_EQ(alone, together);
}

TEST(Model, APredictionKeepsItsValuesWhenTheModelChanges) {
  const Parameter scale(2.0);
  const Tensor x = Input(1);
  const Model model(x, Normal(x[0], scale), {.parameters = {{"scale", scale}}});
  const Distribution prediction = model.predict(std::vector<double>{0});
  model.parameter("scale").assign({3});
  EXPECT_EQ(prediction.variance().item(), 4);
}

TEST(Model, TheSummaryListsLayersInOrder) {
  Dense frozen(4, elu, {.name = "hidden"});
  frozen.freeze();
  const Sequential model{Input(2, float32, "x"), frozen, DistributionLayer(heads::normal(), Scaling{{5}, {2}})};
  EXPECT_EQ(model.summary(),
            "Layer         Kind          Parameters  Output\n"
            "x             input                  0  [2]\n"
            "hidden        dense                 12  [4]\n"
            "distribution  distribution          10  affine(normal)\n"
            "22 parameters, 10 of them trainable\n");
}

TEST(Dropout, DropsAtItsRateInTrainingOnly) {
  const Parameter weights(Tensor::shared({4000}, std::vector<double>(4000, 1)));
  const Tensor x = Input(1);
  const Model model(x, Dropout(0.25)(weights * x), {.parameters = {{"weights", weights}}});
  const std::vector<float> one{1};
  EXPECT_EQ(model.run(one).tensor().values(), weights.values());

  Objective objective(model, {x}, model.outputs().tensor());
  Generator generator{1};
  const std::vector<double> mask = objective(one, generator)["weights"].values();
  const auto dropped = std::ranges::count(mask, 0.0);
  EXPECT_NEAR(dropped, 1000, 5 * std::sqrt(4000 * 0.25 * 0.75));
  EXPECT_EQ(dropped + std::ranges::count(mask, static_cast<float>(1 / 0.75)), 4000);
  EXPECT_NE(objective(one, generator)["weights"].values(), mask);
  EXPECT_TRUE(throws([&] { objective(one); }, {"Generator"}));
}

TEST(Scaling, AConstantColumnIsOnlyCentred) {
  std::vector<double> column(1001, -0.087);
  EXPECT_EQ(Scaling::of(column).mean[0], -0.087);
  EXPECT_EQ(Scaling::of(column).stddev[0], 1);
  column[3] = std::nextafter(-0.087, 0.0);
  EXPECT_EQ(Scaling::of(column).stddev[0], 1);
}

TEST(Scaling, HoldsForHugeTinyAndFarOffValues) {
  for (const auto& [centre, spread] : {std::pair{0.0, 1e300}, {0.0, 1e-300}, {1.7e9, 0.5}}) {
    const Scaling scaling = Scaling::of(std::vector{centre - spread, centre + spread});
    EXPECT_DOUBLE_EQ(scaling.mean[0], centre);
    EXPECT_DOUBLE_EQ(scaling.stddev[0], spread);
  }
}

TEST(DistributionLayer, ScalesATargetOnlyAsFarAsItsFamilyAllows) {
  const DenseOptions zero{.kernel_initializer = initializers::zeros()};
  const Scaling target{{3}, {4}};
  const Head unit{1, [](const Tensor& raw) { return Exponential(exp(select(raw, 0))); }, {}, TargetScaling::scale};
  const Sequential model{Input(1), DistributionLayer(unit, target, zero)};
  // The root mean square is 5, and the support still starts at 0.
  EXPECT_NEAR(model.predict(std::vector{0.0}).cdf(1.0).item(), 1 - std::exp(-0.2), 1e-7);
  EXPECT_TRUE(throws<ArgumentError>([&] { DistributionLayer(heads::poisson(), target).name(); }, {"cannot be scaled"}));
}

TEST(Heads, OneThatIndexesTheComponentsInPlaceOfItsOutputsIsRefused) {
  const Head wrong{2, [](const Tensor& raw) { return Normal(raw[0], softplus(raw[1])); }};
  for (const int count : {2, 3}) {
    for (const Head& head : {heads::mixture(count, wrong), heads::independent(count, wrong)})
      EXPECT_TRUE(throws<ShapeError>([&] { DistributionLayer{head}(Input(1)); }, {"select(outputs, i)"}));
  }
}

TEST(Rows, KeepWhatNobodyElseDoes) {
  const Eigen::MatrixXd matrix{{1, 2}, {3, 4}};
  const std::vector<Rows> tables{Rows(std::vector<double>{2, 4, 6, 8}, 2), 2 * matrix, Eigen::MatrixXd(2 * matrix),
                                 (matrix.array() * 2).cast<float>(), 2.0 * Tensor::per_row(matrix)};
  const std::vector<Eigen::MatrixXd> reuse(50, Eigen::MatrixXd::Zero(2, 2));
  for (const Rows& table : tables) EXPECT_EQ(Tensor::per_row(table).to<Eigen::MatrixXd>(), 2 * matrix);
  EXPECT_EQ(Rows(matrix).data(), matrix.data());
  EXPECT_EQ(Rows(matrix.col(1)).data(), &matrix(0, 1));
  EXPECT_TRUE(throws<ShapeError>([&] { Tensor::per_row(matrix).to<Eigen::VectorXd>(); }, {"2 row(s) of 2"}));
  const Sequential model{Input(2), Dense(1)};
  EXPECT_TRUE(throws<ShapeError>([&] { model.run(std::vector{1.0, 2.0}); }, {"Rows(values, 2)"}));
}

TEST(Model, APartThatALayerExposesOutlivesTheModel) {
  struct Exposing final : LayerBase {
    Exposing() : LayerBase("exposing") {}
    Outputs call(const std::vector<Tensor>& inputs) override { return only(inputs) + 1.0; }
    void track(Tracker& tracker) override {
      expose(tracker, "twice", {Input(1)}, [](const Tensor& x) { return 2.0 * x; });
    }
  };
  const Model twice = Sequential{Input(1), make_layer<Exposing>()}.part("exposing/twice");
  EXPECT_EQ(twice.run(std::vector{3.0}).tensor().item(), 6);
}

TEST(Model, ItsSummaryCutsALongNameBetweenCharacters) {
  std::string name = "x";
  for (int k = 0; k < 150; ++k) name += "é";
  const Sequential model{Input(1, float32, name), Dense(1)};
  EXPECT_NE(model.summary().find("é…"), std::string::npos);
}

}  // namespace
}  // namespace mixden::test

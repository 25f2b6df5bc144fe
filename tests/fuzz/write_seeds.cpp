// Saves small models that between them hold every kind of distribution, layer and estimator, for the fuzzer to start
// from. Usage: write_fuzz_seeds FOLDER
#include <cmath>
#include <mixden/mixden.hpp>

namespace {

using namespace mixden;

struct Gate : LayerBase {
  Gate() : LayerBase("gate") {}
  Outputs call(const std::vector<Tensor>& inputs) override {
    const Tensor& x = only(inputs);
    return x * sigmoid(weight("logits", x.shape(), initializers::zeros()));
  }
};

/// Two series of 28 days. "x" has gaps, and enough values to get a curve; "share" is often exactly 0.
Table sales() {
  Table::Column day{"day"};
  Table::Column shop{"shop"};
  Table::Column x{"x"};
  Table::Column share{"share"};
  Table::Column y{"y"};
  Table::Column z{"z"};
  for (int row = 0; row < 56; ++row) {
    day.texts.push_back("2024-01-" + std::to_string(101 + row / 2).substr(1));
    shop.texts.emplace_back(row % 2 == 0 ? "a" : "b");
    x.values.push_back(row % 9 == 0 ? NAN : std::sin(row));
    share.values.push_back(row % 3 == 0 ? 0 : 0.5 + 0.4 * std::cos(row));
    y.values.push_back(2 + 0.1 * row + std::sin(3 * row));
    z.values.push_back(std::cos(5 * row));
  }
  return Table({day, shop, x, share, y, z});
}

void write_estimators(const std::filesystem::path& folder) {
  const std::vector<EstimatorOptions> all{{.targets = {"y"}, .conformal = 0.3, .bounds = {"y=0:"}},
                                          {.targets = {"share"}, .family = "inflated_beta"},
                                          {.targets = {"shop"}},
                                          {.targets = {"y", "z"}, .joint = "flow"},
                                          {.targets = {"y", "share"}, .joint = "autoregressive"}};
  for (int count = 0; EstimatorOptions options : all) {
    options.hidden = {2};
    options.components = options.epochs = 1;
    options.ensemble = options.targets[0] == "shop" ? 2 : 1;
    Estimator estimator(options);
    estimator.fit(sales());
    estimator.save(folder / ("seed_estimator_" + std::to_string(count++) + ".h5"));
  }
  Forecaster forecaster(
      {.target = "y", .time = "day", .series = "shop", .horizon = 2, .hidden = {2}, .ensemble = 1, .epochs = 1});
  forecaster.fit(sales());
  forecaster.save(folder / "seed_forecaster.h5");
}

}  // namespace

int main(int argc, char** argv) {
  using namespace heads;
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  int count = 0;
  const auto write = [&](const Layer& last) {
    save(folder / ("seed_" + std::to_string(count++) + ".h5"), Sequential{Input(2), last});
  };
  for (const Head& head :
       {mixture({logistic(), laplace(), gumbel(), student_t()}),
        mixture({log_normal(), heads::gamma(), exponential(), weibull()}),
        blockwise({heads::beta(), von_mises(), bernoulli(), binomial(5.0), categorical(2)}),
        mixture({zero_inflated(poisson()), hurdle(negative_binomial())}),
        mixture({multivariate_normal(2), multivariate_student_t(2), low_rank_normal(2, 1), independent(2, normal())}),
        mixture(2, dirichlet(2)), mixture(2, normal()),
        blockwise({johnson_su(), spline(2), generalized_pareto(), tweedie()}),
        bounded(mixture(2, logistic()), {{0, 3}}), bounded(multivariate_normal(2), {{-1, 1}, {0, INFINITY}})}) {
    write(DistributionLayer(head));
  }
  write(SplineFlow(2, {.steps = 2, .bins = 2, .hidden = {2}, .bounds = {{0, 1}, {0, INFINITY}}}));
  write(Autoregressive({poisson(), mixture(2, normal())}, {.hidden = {2}}));
  for (const Layer& layer : std::vector<Layer>{make_layer<Gate>(), Embedding(3, 2), PeriodicEmbedding(2, {.units = 2}),
                                               PiecewiseLinearEmbedding({{0, 1, 2}, {0, 2, 4}})}) {
    const Tensor x = Input(2);
    save(folder / ("seed_" + layer.kind() + ".h5"), Model(x, DistributionLayer(normal())(flatten(layer(x).tensor()))));
  }
  write_estimators(folder);
  save(folder / "seed_recurrent.h5",
       Sequential{SequenceInput(1, {.padding = 0}), LSTM(1), GRU(1), DistributionLayer(normal())});
  write(DistributionLayer([](const Tensor& x) {
    const Truncated first(Normal(x[0], 1.0), -1.0, 2.0);
    return JointSequential({first, [=](const std::vector<Tensor>& earlier) {
                              return Transformed(Normal(earlier[0], exp(x[1])), Bijector::sigmoid());
                            }});
  }));
  write(DistributionLayer([](const Tensor& x) {
    const Tensor middle = mixture(2, normal()).build(concatenate({x, x, x})).quantile(0.5);
    return Blockwise({Uniform(middle, middle + 1.0), Deterministic(x[0]), MultivariateNormalDiag(x, exp(x))});
  }));
}

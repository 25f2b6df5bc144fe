// The record of how release 1.0.0 wrote format_1/. Those files are never written again. Usage: write_format_1 FOLDER
#include <fstream>
#include <nlohmann/json.hpp>

#include "frozen/format_1_runs.hpp"

namespace mixden::frozen {
namespace {

using Json = nlohmann::json;
using Named = std::vector<Outputs::Named>;
/// For each output that is a distribution, a value in its support.
using Points = std::map<std::string, std::vector<double>>;

Json observe(const Distribution& distribution, const std::vector<double>& y) {
  Json json{{"kind", distribution.kind()},
            {"y", y},
            {"log_prob", distribution.log_prob(Tensor::shared(distribution.event_shape(), y)).values()}};
  // Not every kind has these.
  try {
    json["quantile"] = distribution.quantile(0.3).values();
    if (const Estimate mean = distribution.mean(); !mean.is_monte_carlo()) json["mean"] = mean.values();
  } catch (const ArgumentError& error) {
    json["refused"] = error.what();
  }
  return json;
}

Json write(const std::string& file, const Model& model, int width, const Points& points = {},
           std::vector<double> x = {}) {
  if (x.empty()) x = numbers(2 * width, 53);
  save(file, model);
  Json json{{"x", x}, {"width", width}};
  const Outputs outputs = model.run(Rows(x, width));
  for (const auto& [name, value] : outputs.items()) {
    json["outputs"][name] = value.is_distribution() ? observe(value.distribution(), points.at(name))
                                                    : Json{{"values", value.tensor().values()}};
  }
  return json;
}

Model operations() {
  const Tensor x = Input(4, float64, "x");
  const Tensor positive = x + 1.5;
  const Tensor square_matrix = reshape(x, {2, 2});
  const Tensor other = gather(x, {3, 0, 0, 2});
  const Parameter weights(Tensor::shared({4, 2}, numbers(8, 29)), float64);
  const Distribution gamma = Gamma(positive[0] + 1.0, positive[1]);
  const Distribution mixture = MixtureSameFamily(Categorical::from_logits(x), Normal(other, positive));
  const Distribution curved = Transformed(Truncated(Logistic(x[0], positive[1]), -2.0, 3.0), Bijector::sigmoid());
  return {x,
          Outputs{{"arithmetic", (-x + other) * (x - 0.5) / positive},
                  {"extremes", maximum(x, other) + 3 * minimum(x, other) + max(x)},
                  {"comparisons", where(x < other, x <= 0.0, 2 * equal(x, other)) + abs(x) + floor(3 * x)},
                  {"powers", stack({square(x), sqrt(positive), pow(positive, x), exp(x), expm1(x), log(positive),
                                    log1p(positive)})},
                  {"special", stack({sin(x), cos(x), erfc(x), lgamma(positive), digamma(positive)})},
                  {"activations", stack({relu(x), leaky_relu(x), elu(x), selu(x), gelu(x), silu(x), tanh(x), sigmoid(x),
                                         softplus(x), softmax(x), log_softmax(x)})},
                  {"reductions", concatenate({sum(square_matrix, 0), mean(square_matrix), logsumexp(square_matrix)})},
                  {"shapes", flatten(move_axis(broadcast_to(expand_dims(slice(x, 1, 3), 0), {3, 2}), 0, 1))},
                  {"product", matmul(x, weights)},
                  {"shared", 2 * weights},
                  {"single", cast(x / 3, float32)},
                  {"gradients", stop_gradient(x) + refuse_gradient(other, "it is frozen") + when_training(x, 2 * x) +
                                    when_training(1.0, 2.0)},
                  // No release promises the same noise.
                  {"noise", (random_uniform({2}, float64) < 1.0) + (random_normal({2}, float64) < 100.0) +
                                (gamma.sample() > 0.0)},
                  {"densities", stack({gamma.log_prob(0.7), mixture.log_prob(0.7), Poisson(positive[0]).log_prob(2.0),
                                       StudentT(positive[0], x[1], positive[2]).log_prob(0.7)})},
                  {"tails", stack({gamma.cdf(0.7), gamma.survival(0.7), Normal(x[0], positive[1]).log_cdf(-9.0),
                                   Beta(positive[0], positive[1]).cdf(0.7), VonMises(x[0], positive[1]).cdf(0.7)})},
                  {"searches", stack({mixture.quantile(0.3), gamma.quantile(0.3), gamma.crps(0.7), curved.crps(0.7),
                                      gamma.expected_shortfall(0.9), gamma.expected_shortfall(0.1, Side::lower)})},
                  {"moments", stack({curved.mean(), curved.variance(), curved.entropy(), gamma.entropy(),
                                     Poisson(positive[0]).entropy(), kl_divergence(gamma, mixture)})}},
          {.parameters = {{"weights", weights}}}};
}

Json write_families() {
  const Tensor x = Input(2, float64);
  const Tensor h = Dense(4, tanh)(x);
  const Tensor a = h[0];
  const Tensor b = h[1] + 1.5;
  const Tensor c = h[2] + 4.0;
  const Tensor pair = slice(h, 0, 2);
  const Tensor scales = slice(h, 2, 4) + 1.5;
  const Tensor tril = reshape(stack({b, 0.0, a, c}), {2, 2});
  const Categorical weights = Categorical::from_logits(pair);
  const CustomFamily rayleigh{
      .name = "rayleigh",
      .log_prob = [](const Tensor& y, const auto& p) { return log(y / square(p[0])) - square(y / p[0]) / 2; },
      .cdf = [](const Tensor& y, const auto& p) { return -expm1(-square(y / p[0]) / 2); },
      .support = {0, INFINITY}};
  const Bijector curves = Bijector::tanh()
                              .then(Bijector::affine(0.0, -2.0))
                              .then(Bijector::softplus())
                              .then(Bijector::exp())
                              .then(Bijector::sigmoid());
  Named outputs;
  Points points;
  const auto add = [&](const std::string& name, const Distribution& distribution, const std::vector<double>& y) {
    outputs.emplace_back(name, distribution);
    points[name] = y;
  };
  for (const Distribution& each : std::vector<Distribution>{
           Normal(a, b), Logistic(a, b), Laplace(a, b), Gumbel(a, b), StudentT(c, a, b), Uniform(a - 1.0, c),
           LogNormal(a, b), Gamma(c, b), Exponential(b), Weibull(c, b), Beta(b, c), VonMises(a, c),
           Custom(rayleigh, {b}), Truncated(Normal(a, b), 0.0, c), Affine(Gumbel(a, b), 3.0, 2.0),
           Mixture(weights, {Normal(a, b), Gamma(c, b)}), MixtureSameFamily(weights, Normal(pair, scales))})
    add(each.kind(), each, {0.4});
  for (const Distribution& each :
       std::vector<Distribution>{Deterministic(1.0), Poisson(c), NegativeBinomial(c, b), Bernoulli::from_logits(a),
                                 Binomial::from_logits(5.0, a), weights})
    add(each.kind(), each, {1});
  for (const Distribution& each : std::vector<Distribution>{
           Dirichlet(scales), MultivariateNormalDiag(pair, scales), MultivariateNormalTriL(pair, tril),
           MultivariateNormalLowRank(pair, scales, reshape(pair, {2, 1})), MultivariateStudentT(c, pair, tril),
           Independent(Laplace(pair, scales)), Blockwise({Normal(a, b), Exponential(c)}),
           JointSequential({Normal(a, b), [=](const auto& earlier) { return Normal(earlier[0], c); }}),
           JointNamed(
               {{"rate", Gamma(c, b)}, {"wait", [](const auto& earlier) { return Exponential(earlier.at("rate")); }}})})
    add(each.kind(), each, {0.25, 0.75});
  add("probabilities", Categorical::from_probs(softmax(h)), {3});
  add("transformed", Transformed(Normal(a, b), curves), {0.9});
  add("zero_inflated", ZeroInflated(Bernoulli::from_logits(a), Poisson(c)), {0});
  add("hurdle", Hurdle(Bernoulli::from_logits(a), Gamma(c, b)), {2});
  add("batched", MixtureSameFamily(weights, Blockwise::batched({Normal(pair, scales), Poisson(scales)})), {0.5, 2});
  return write("families.h5", Model(x, Outputs(outputs)), 2, points);
}

Model layers() {
  const Tensor x = Input(3, float64);
  const Sequential inner({Input(3), Dense(4, relu), LayerNorm(), Dropout(0.25)}, {.name = "inner"});
  Dense tied(4, elu, {.name = "odd name/é", .use_bias = false});
  const Tensor h = inner(Standardize({{0.5, -1, 2}, {2, 1, 4}})(x));
  const Tensor joined = Concatenate()(tied(tied(h)), Lambda([](const Tensor& v) { return sin(v); })(h));
  tied.freeze();
  const DistributionLayer own([](const Tensor& raw) { return Independent(Normal(raw[0], softplus(raw[1]))); });
  return {x,
          {{"features", joined},
           {"head", DistributionLayer(heads::mixture(2, heads::student_t()), Scaling{{100}, {5}})(joined)},
           {"own", own(Reshape({2, 4})(joined))}}};
}

Json write_models() {
  Json json;
  json["operations.h5"] = write("operations.h5", operations(), 4);
  json["families.h5"] = write_families();
  json["layers.h5"] = write("layers.h5", layers(), 3, {{"head", {98}}, {"own", {0, 1, -1, 0.5}}});
  const Sequential recurrent{SequenceInput(1, {.padding = -9}), LSTM(2), GRU(2), GRU(2, {.reset_after = false}),
                             DistributionLayer(heads::normal())};
  json["sequences.h5"] = write("sequences.h5", recurrent, 3, {{"output", {0.1}}}, {0.5, -1, 2, 1, 0.25, -9});
  const auto member = [](std::uint64_t seed) {
    return Sequential({Input(2), DistributionLayer(heads::normal())}, {.seed = seed});
  };
  Ensemble ensemble({member(1), member(2)});
  calibrate(ensemble, Rows(numbers(60, 37), 2), numbers(30, 91));
  json["ensemble.h5"] = write("ensemble.h5", ensemble, 2, {{"output", {0.1}}});
  json["ensemble.h5"]["conformal_high"] = conformal_interval(ensemble, Rows(numbers(4, 53), 2), 0.8).high.values();
  return json;
}

Json write_machine() {
  Machine machine;
  const Tensor x = Input(2, float64);
  machine.encode(x);
  machine.initialize(3);
  machine.gain.assign({1.5});
  machine.generator = {UINT64_MAX, 7};
  machine.mode = Machine::Mode::busy;
  machine.label = "naïve";
  machine.levels = {0.5, INFINITY};
  machine.rate = 0.125;
  machine.limit = 9;
  const Model other = trainee();
  save("module.h5", {{"model", machine}, {"other", other}});
  save_weights("weights.h5", machine);
  return {{"weights", weights_of(machine)},
          {"encoded", machine.encode(Tensor::per_row(Rows(numbers(4, 53), 2))).values()}};
}

Json write_runs() {
  Json json;
  for (const auto& [name, optimizer] : optimizers()) {
    Model model = trainee();
    Witness witness;
    witness.path = "run_" + name + ".h5";
    const History history = train(model, name, "logs", {witness});
    json[name] = {{"weights", weights_of(model)}, {"history", history.series}, {"steps", witness.steps}};
  }
  return json;
}

Json write_estimators() {
  std::ofstream("logs/table.csv") << table_text();
  const Table table = read_table("logs/table.csv");
  EstimatorOptions options = estimator_options();
  options.targets.emplace_back("grade");
  options.conformal = 0.2;
  Estimator fitted(options, {CsvLogger("logs/estimator.csv"), EarlyStopping(), ReduceOnPlateau(),
                             TensorBoard("logs/board"), Checkpoint("logs/estimator.h5")});
  fitted.fit(table);
  fitted.save("estimator.h5");
  Witness witness;
  witness.path = "run_estimator.h5";
  Estimator watched(estimator_options());
  watched.fit(table, {.callbacks = {witness}});
  const Table few = table.subrows(0, 6);
  return {{"log_prob", fitted.log_prob(few).values()},
          {"conformal_high", fitted.conformal_interval(few, 0.8).high.values()},
          {"resumed_log_prob", watched.log_prob(few).values()}};
}

}  // namespace
}  // namespace mixden::frozen

int main(int argc, char** argv) {
  using namespace mixden::frozen;
  if (argc != 2) return 2;
  std::filesystem::current_path(argv[1]);
  std::filesystem::create_directory("logs");
  const Json expected{{"models", write_models()},
                      {"machine", write_machine()},
                      {"runs", write_runs()},
                      {"estimator", write_estimators()}};
  std::ofstream("expected.json") << expected << "\n";
  std::filesystem::remove_all("logs");
}

// The record of how release 2.0.0 wrote release_2/. Those files are never written again. Usage: write_release_2 FOLDER
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <sstream>

#include "frozen/release_2_runs.hpp"

namespace mixden::frozen::release_2 {
namespace {

using Named = std::vector<Outputs::Named>;
/// For each output that is a distribution, a value in its support.
using Points = std::map<std::string, Values>;

Json write(const std::string& file, const Model& model, int width, const Points& points = {}, Values x = {}) {
  if (x.empty()) x = numbers(2 * width, 53);
  save(file, model);
  Json json{{"x", x}, {"width", width}, {"y", points}};
  json["answers"] = answers_of(model, json);
  return json;
}

/// Every new scalar family and bijector, with a real `a` and a positive `b`.
std::map<std::string, Distribution> scalars(const Tensor& a, const Tensor& b) {
  // It decreases, and has a parameter that is a vector and one that is a scalar.
  const CustomBijector decay{
      .name = "decay",
      .forward = [](const Tensor& x, const auto& p) { return p[1] * exp(p[0][0] - p[0][1] * x); },
      .inverse = [](const Tensor& y, const auto& p) { return (p[0][0] - log(y / p[1])) / p[0][1]; },
      .inverse_log_det_jacobian = [](const Tensor& y, const auto& p) { return -log(y * p[0][1]); },
      .range = {0, INFINITY},
      .decreasing = true,
      .parameter_ranks = {1, 0}};
  const Bijector spline = Bijector::spline(Tensor{-1, 0.5, 2}, stack({a - 2.0, a, a + b}), stack({b, 0.5, 2.0}));
  // A marginal from draws is saved as its points, so the file's answers need no draws.
  const auto drawn = [](const std::function<Distribution(const Tensor&)>& given) {
    return JointSequential({Gamma(4.0, 2.0), [=](const auto& earlier) { return given(earlier[0]); }}).marginal(1);
  };
  return {{"johnson_su", JohnsonSU(a, b + 1.0, 0.5 * a, b)},
          {"truncated_normal", TruncatedNormal(a, b, -0.5, INFINITY)},
          {"generalized_pareto", GeneralizedPareto(b, 0.1 * b)},
          {"tweedie", Tweedie(b + 1.0, b, 1.4)},
          {"spline", Transformed(Normal(a, b), spline)},
          {"custom", Transformed(Normal(a, 0.5), Bijector::custom(decay, {stack({a, b}), 2.0}))},
          {"sampled_density", drawn([](const Tensor& x) { return Normal(x, 1.0); })},
          {"sampled_counts", drawn([](const Tensor& x) { return Poisson(x); })},
          {"sampled_masses", drawn([](const Tensor& x) { return Tweedie(x, 2.0, 1.5); })}};
}

Model operations() {
  const Tensor x = Input(4, float64, "x");
  const Tensor positive = x + 1.5;
  const Parameter table(Tensor::shared({3, 2}, numbers(6, 29)), float64);
  const Parameter batch(Tensor::shared({2, 2, 3}, numbers(12, 31)), float64);
  const Distribution tweedie = Tweedie(positive[0], positive[1], 1.4);
  const Categorical weights = Categorical::from_logits(slice(x, 0, 2));
  // Beyond 16 components, the CRPS of normals has a kernel of its own.
  const Tensor many = x[0] + Tensor::shared({17}, numbers(17, 41));
  const Distribution crowd = MixtureSameFamily(Categorical::from_logits(many), Normal(2 * many, exp(many)));
  Named outputs{{"take", take(table, floor(positive))},
                {"batches", matmul(reshape(x, {2, 1, 2}), batch)},
                {"per_row", matmul(reshape(x, {2, 2}), reshape(positive, {2, 2}))},
                {"gamma_sums", stack({tweedie.log_prob(0.7), tweedie.log_cdf(0.7), tweedie.log_survival(0.7)})},
                {"distance", crowd.crps(0.7)}};
  // The quantile of a mixture is a kernel that names each component's law.
  for (const auto& [name, each] : scalars(x[0], positive[1]))
    outputs.emplace_back(name, Mixture(weights, {each, Logistic(x[2], positive[3])}).quantile(0.7));
  return {x, Outputs(outputs), {.parameters = {{"table", table}, {"batch", batch}}}};
}

Json write_families() {
  const Tensor x = Input(2, float64);
  const Tensor h = Dense(4, tanh)(x);
  const Tensor pair = slice(h, 0, 2);
  const Tensor tril = reshape(stack({h[1] + 1.5, 0.0, h[0], h[2] + 2.0}), {2, 2});
  const Head two = heads::mixture(2, heads::normal());
  Named outputs;
  Points points;
  const auto add = [&](const std::string& name, const Distribution& distribution, const Values& y) {
    outputs.emplace_back(name, distribution);
    points[name] = y;
  };
  for (const auto& [name, each] : scalars(h[0], h[1] + 1.5)) add(name, each, {1});
  add("bounded_normal", Bounded(MultivariateNormalTriL(pair, tril), {-1, 0}, {1, INFINITY}), {0.25, 0.75});
  add("bounded_t", Bounded(MultivariateStudentT(h[3] + 5.0, pair, tril), {-1, 0}, {1, INFINITY}), {0.25, 0.75});
  add("autoregressive",
      Autoregressive({heads::categorical(3), heads::von_mises(), two, heads::poisson(3)}, {.hidden = {2}})(h),
      {1, 0.5, -0.25, 2});
  add("flow", SplineFlow(3, {.steps = 2, .bins = 3, .hidden = {2}, .bounds = {{-1, 1}, {0, INFINITY}, {-4, 4}}})(h),
      {0.25, 0.75, -1});
  return write("families.h5", Model(x, Outputs(outputs)), 2, points);
}

/// A user's layer, with a weight and a layer within it. The test opens its file without this class.
struct Gate final : LayerBase {
  Gate() : LayerBase("gate") {}
  Outputs call(const std::vector<Tensor>& inputs) override {
    const Tensor& x = only(inputs);
    return inner(x) * sigmoid(weight("logits", {2}, initializers::normal(1), x.dtype()));
  }
  void track(Tracker& tracker) override { tracker("inner", inner); }

  Dense inner{2, tanh};
};

Model layers() {
  const Tensor x = Input(6, float64);
  const Tensor steps = reshape(x, {3, 2});
  const Tensor pair = slice(x, 0, 2);
  const Tensor convolved = Conv1D(2, 2, tanh, {.dilation = 2, .padding = Padding::same})(steps);
  return {x,
          {{"embedding", Embedding(3, 2, {.dtype = float64})(floor(pair + 1.5))},
           {"periodic", PeriodicEmbedding(2, {.units = 2})(pair)},
           {"piecewise", PiecewiseLinearEmbedding({{-1, 0, 1}, {-0.5, 0.5, 2}}, {.dtype = float64})(pair)},
           {"convolved", convolved},
           {"pooled", Pool1D(Pooling::max, 2, {.padding = Padding::same})(convolved)},
           {"set", GlobalPool(Pooling::mean)(steps, slice(x, 0, 3) > 0.0)},
           {"gate", make_layer<Gate>()(x)}}};
}

Json write_models() {
  Json json;
  json["operations.h5"] = write("operations.h5", operations(), 4);
  json["families.h5"] = write_families();
  json["layers.h5"] = write("layers.h5", layers(), 6);
  const Sequential causal{SequenceInput(1, {.dtype = float64}), Conv1D(2, 3, tanh, {.padding = Padding::causal})};
  json["sequences.h5"] = write("sequences.h5", causal, 4);
  Model model = Sequential{Input(2, float64), DistributionLayer(heads::mixture(2, heads::normal()))};
  json["fresh.h5"] = write("fresh.h5", model, 2, {{"output", {0.1}}});
  fit_in_large_units(model);
  json["units.h5"] = write("units.h5", model, 2, {{"output", {990}}});
  return json;
}

Json write_layout() {
  export_onnx(Sequential{Input(2), DistributionLayer(heads::mixture(2, heads::gamma()))}, "logs/model.onnx");
  std::stringstream bytes;
  bytes << std::ifstream("logs/model.onnx", std::ios::binary).rdbuf();
  bytes.seekg(bytes.str().find("{\"", bytes.str().find("parameters_layout")));
  Json layout;
  bytes >> layout;
  return {{"text", layout.dump()}, {"answers", answers_of_layout(layout.dump())}};
}

/// From −1 to 1, with no pattern that a small network could find. Each `stream` is another sequence.
double noise(int row, int stream) { return (row + 11 * stream) * (row + 3) % 1009 * (37 + stream) % 1009 / 504.0 - 1; }

/// The day so many days after 1 January 2024.
std::string date(int days, bool day_first = false) {
  using namespace std::chrono;
  const year_month_day when(sys_days(2024y / January / 1) + std::chrono::days(days));
  const auto y = static_cast<int>(when.year());
  const auto m = static_cast<unsigned>(when.month());
  const auto d = static_cast<unsigned>(when.day());
  return day_first ? fmt::format("{:02}/{:02}/{}", d, m, y) : fmt::format("{}-{:02}-{:02}", y, m, d);
}

/// The time so many hours after 2024 began in universal time, in a zone with summer time from 31 March to 27 October.
std::string zoned(int hours) {
  const int offset = hours > 90 * 24 && hours <= 300 * 24 ? 2 : 1;
  return fmt::format("{}T{:02}:00:00+0{}:00", date((hours + offset) / 24), (hours + offset) % 24, offset);
}

/// As a European spreadsheet saves it: a title, semicolons, decimal commas, signs and WINDOWS-1252.
void write_shops() {
  const std::string header = "Prices\nsize;colour;shop;sold;opened;date;cost;discount;mass;user_id;price\n";
  std::string text = header;
  for (int row = 0; row < 160; ++row) {
    const double size = std::exp(2 * noise(row, 1));
    text += row % 11 == 3 ? "" : row % 37 == 5 ? "-999" : fmt::format("{:.2f}", size);
    text += fmt::format(";{};{:03};{};{};{};{:.2f} \x80;{:.1f}%;{:.1f} kg;{};{:.2f}\n",
                        std::vector{"red", "gr\xFCn", "NA", "red", ""}[row % 5], 1 + row % 20,
                        zoned(row * 67 % 160 * 53), date(row * 31 % 800 - 800, true), 45'000 + row * 13 % 90,
                        20 + 9 * noise(row, 2), 5 + 4 * noise(row, 3), 3 + noise(row, 4), 7000 + row * 17 % 163,
                        3 * std::log(size) + row % 5 + 0.1 * (row % 20) + noise(row, 5));
  }
  // Usual cells; gaps; unseen labels and values out of range; times in other zones and after those of training.
  std::string later = header +
                      "1.25;gr\xFCn;007;2024-06-01T18:00:00+02:00;13/02/2023;45030;22.50 \x80;5.0%;3.1 kg;1;2.5\n"
                      ";;;;;;;;;2;1.5\n"
                      "-999;NA;7;2024-06-01T16:00:00Z;01/02/2023;45040.5;19 \x80;2%;2.5 kg;3;3.0\n"
                      "90;blue;099;2025-07-01T09:00:00-05:00;25/12/2026;45200;55.00 \x80;20%;9 kg;4;9.0\n";
  for (std::string* each : {&text, &later}) std::ranges::replace(*each, '.', ',');
  std::ofstream("shops.csv", std::ios::binary) << text;
  std::ofstream("shops_later.csv", std::ios::binary) << later;
}

void write_policies() {
  const std::string header = "x,region,customer,day,years,claim,share,visits,angle,grade,u,v\n";
  std::ofstream file("policies.csv");
  file << header;
  for (int row = 0; row < 280; ++row) {
    const double x = noise(row, 1);
    const double years = 0.25 * (1 + row % 4);
    const double claim = noise(row, 2) < 0 ? 0 : row % 7 == 0 ? 500 : years * std::exp(6 + x + 2 * noise(row, 3));
    const double u = x + 0.5 * noise(row, 4);
    file << fmt::format("{:.3f},{},c{},{},{},{:.2f},{:.3f},{},{:.3f},{},{:.3f},{:.3f}\n", x,
                        std::vector{"north", "south", "west"}[row % 3], row % 35, date(row * 3 % 280 / 2), years, claim,
                        0.5 + 0.2 * x + 0.29 * noise(row, 5),
                        static_cast<int>(years * std::exp(1.5 + x + noise(row, 6))), 2 * x + noise(row, 7),
                        std::vector{"poor", "fair", "good"}[(u > -0.4) + (u > 0.4)], u,
                        u * u + 0.1 + 0.09 * noise(row, 8));
  }
  std::ofstream("policies_later.csv") << header << "0.5,south,c3,2024-03-01,1,0,0.6,4,1.2,good,0.6,0.45\n"
                                      << "-0.25,west,c34,2024-04-15,0.5,500,0,0,-0.4,fair,-0.2,0.15\n"
                                      << ",,,,0.25,123.45,0.4,1,0.1,poor,-0.5,0.35\n"
                                      << "2.5,east,c99,2025-01-01,2,2000,1,12,3,good,1.25,1.6\n";
}

Json write_estimators() {
  Json json;
  const auto add = [&](const std::string& name, EstimatorOptions options, const std::string& data = "policies",
                       const ReadOptions& form = {}, std::vector<AnyCallback> callbacks = {}) {
    options.hidden = {4};
    // With rows to validate on, a file holds two more copies of the weights.
    options.validation_split = 0;
    if (options.ensemble == 0) options.ensemble = 1;
    Estimator estimator(options, std::move(callbacks));
    estimator.fit(read_table(data + ".csv", form));
    estimator.save(name + ".h5");
    const Table later = estimator.read_table(data + "_later.csv");
    json[name + ".h5"] = {{"table", data + "_later.csv"},
                          {"inputs", estimator.inputs(later).values()},
                          {"answers", answers_of(estimator, later)}};
  };
  add("shops",
      {.targets = {"price"},
       .missing = {"-999"},
       .components = 2,
       .epochs = 40,
       .ensemble = 2,
       .conformal = 0.15,
       .not_missing = {"NA"}},
      "shops", {.separator = ';', .decimal = ',', .header = true, .skip = 1, .encoding = "WINDOWS-1252"},
      {CsvLogger("logs/log.csv"), TensorBoard("logs/board"), Checkpoint("logs/run.h5")});
  const std::vector<std::string> features{"x", "region"};
  add("claims", {.targets = {"claim"},
                 .features = features,
                 .components = 2,
                 .epochs = 20,
                 .group = "customer",
                 .exposure = "years"});
  add("shares", {.targets = {"share"},
                 .features = {"x", "day"},
                 .components = 2,
                 .epochs = 20,
                 .time = "day",
                 .bounds = {"share=0:1"}});
  add("classes", {.targets = {"grade"}, .features = features, .epochs = 40, .conformal = 0.15});
  add("kinds", {.targets = {"visits", "angle", "grade"},
                .features = {"x"},
                .family = "poisson,von_mises,categorical",
                .components = 2,
                .epochs = 20});
  const Trunk trunk = [](const Features& given, const TrunkSettings&) {
    const Features::Category& region = given.categories[0];
    return make_layer<Gate>()(
        concatenate({given.numbers, given.gaps, given.cycles, Embedding(region.count, 2)(region.code)}));
  };
  add("own_parts", {.targets = {"u"},
                    .features = {"x", "day", "region"},
                    .components = 2,
                    .epochs = 20,
                    .trunk = trunk,
                    .head = heads::johnson_su()});
  // Without `epochs` there are trial fits, whose settings the file keeps.
  add("joint_mixture",
      {.targets = {"u", "v"}, .features = {"x"}, .components = 2, .bounds = {"v=0:"}, .joint = "mixture"});
  for (const std::string joint : {"autoregressive", "flow"})
    add("joint_" + joint, {.targets = {"u", "v"}, .features = {"x"}, .components = 2, .epochs = 10, .joint = joint});
  return json;
}

/// A table for each unit of time. Between them they have gaps, absent rows, and short, constant and new series.
void write_series() {
  std::ofstream months("months.csv");
  months << "shop,month,sales,price,offer,visitors,weather,area,chain\n";
  for (int shop = 0; shop < 5; ++shop) {
    for (int t = std::vector{0, 7, 45, 30, 48}[shop]; t < 52; ++t) {
      const int row = 60 * shop + t;
      if (row == 100) continue;
      const double price = 2 + 0.5 * noise(row, 1);
      const double sales = (1 + shop) * (9 + 0.05 * t + 0.5 * std::abs(t % 12 - 6) - 2 * price + noise(row, 2));
      const bool is_past = t < 48;
      months << fmt::format("s{},{}-{:02},{},{:.2f},{},{},{},{},{}\n", shop, 2020 + t / 12, 1 + t % 12,
                            is_past && row % 23 != 0 ? fmt::format("{:.2f}", shop == 3 ? 7.5 : sales) : "", price,
                            row % 5 == 0 ? "sale" : "none",
                            is_past ? fmt::format("{:.1f}", 50 + 9 * noise(row, 3)) : "",
                            !is_past       ? ""
                            : row % 3 == 0 ? "wet"
                                           : "dry",
                            100 + 35 * shop, shop % 2 == 0 ? "big" : "small");
    }
  }
  const auto table = [](const std::string& name, int rows, const auto& time, const auto& value) {
    std::ofstream file(name + ".csv");
    file << "time,y\n";
    for (int t = 0; t < rows; ++t) file << fmt::format("{},{:.4g}\n", time(t), value(t));
  };
  const auto wave = [](int period) {
    return [period](int t) { return 6.0 * std::abs(t % period - period / 2) / period - 1 + 0.4 * noise(t, 4); };
  };
  table(
      "days", 1130, [](int t) { return date(t); },
      [](int t) { return std::floor(std::max(0.0, t % 7 + std::abs(t % 364 - 182) / 60.0 + 3 * noise(t, 5) - 1)); });
  table("weekdays", 63, [](int t) { return date(t / 5 * 7 + t % 5); }, wave(5));
  // The clock is put forward near the end of these two.
  table("hours", 400, [](int t) { return zoned(90 * 24 - 390 + t); }, wave(24));
  table("shifts", 70, [](int t) { return zoned(74 * 24 + 5 + 6 * t - (t >= 64 ? 1 : 0)); }, wave(4));
  table("numbers", 80, [](int t) { return 5 * t; }, wave(8));
}

/// The steps after the one at which the run was saved, which are those that a resumed run takes.
Json rest_of(const StepLog& log) {
  return {{"steps", std::vector(log.steps.begin() + log.saving_step, log.steps.end())},
          {"losses", Values(log.losses.begin() + log.saving_step, log.losses.end())}};
}

StepLog saving(const std::string& name, std::int64_t step) {
  StepLog log;
  log.path = name + ".h5";
  log.saving_step = step;
  return log;
}

Json write_forecasters() {
  Json json;
  for (const std::string name : {"months", "days", "weekdays", "hours", "shifts", "numbers"}) {
    ForecasterOptions options = monthly_options();
    if (name != "months") {
      options = {.target = "y", .time = "time", .horizon = 9, .hidden = {4}, .ensemble = 1, .epochs = 1};
      options.learning_rate = 0.02;
      if (name == "numbers") options.ensemble = 2;
    }
    const Table table = read_table(name + ".csv");
    Forecaster forecaster(options);
    StepLog log = saving("run_forecaster", name == "months" ? 47 : -1);
    forecaster.fit(table, {.callbacks = {log}});
    forecaster.save(name + ".h5");
    json[name] = {{"answers", answers_of(forecaster, table)}};
    if (name == "months") json[name]["run"] = rest_of(log);
  }
  return json;
}

Json write_embedding_run() {
  Model model = Sequential{Input(1, float64), Embedding(30, 2, {.dtype = float64}), Reshape({2}),
                           DistributionLayer(heads::normal())};
  StepLog log = saving("run_embedding", 17);
  train_embedding(model, log);
  Json json = rest_of(log);
  json["weights"] = weights_of(model);
  return json;
}

Json write_estimator_runs() {
  Json json;
  const Table table = read_table("policies.csv");
  for (const auto& [name, job] : estimator_jobs()) {
    StepLog log = saving(name, 17);
    Estimator estimator(job.options);
    const History history = estimator.fit(table, {.callbacks = {log}, .memory_bytes = job.memory_bytes});
    json[name] = rest_of(log);
    json[name]["val_loss"] = history["val_loss"];
  }
  return json;
}

}  // namespace
}  // namespace mixden::frozen::release_2

int main(int argc, char** argv) {
  using namespace mixden::frozen::release_2;
  if (argc != 2) return 2;
  std::filesystem::current_path(argv[1]);
  std::filesystem::create_directory("logs");
  write_shops();
  write_policies();
  write_series();
  const Json expected{{"models", write_models()},
                      {"onnx_layout", write_layout()},
                      {"embedding_run", write_embedding_run()},
                      {"estimators", write_estimators()},
                      {"estimator_runs", write_estimator_runs()},
                      {"forecasters", write_forecasters()}};
  std::ofstream("expected.json") << expected << "\n";
  std::filesystem::remove_all("logs");
}

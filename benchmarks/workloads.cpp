// mixden-bench WORKLOADS.json [WORKLOAD...]: times each workload through the public API, as peers/bench.py does.
// Beyond that script's keys, a workload may have "family", "dtype", and "details" for memory and tail latency.
#include <fmt/core.h>

#include <cmath>
#include <cstdio>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/shapes.hpp"
#include "epoch_timer.hpp"
#include "mixden/mixden.hpp"
#include "timing.hpp"

namespace mixden::bench {
namespace {

using detail::Json;

class Workload {
 public:
  Workload(std::string name, const Json& json) : name_(std::move(name)), json_(json) {}

  int count(const std::string& key) const {
    const int value = detail::as_int(detail::member(json_, key, name_), key);
    detail::require(value > 0, key, value, "positive");
    return value;
  }
  const std::string& text(const std::string& key) const {
    return detail::as_string(detail::member(json_, key, name_), key);
  }

  bool has(const std::string& key) const { return json_.contains(key); }

  Model model() const {
    const std::map<std::string, Activation> activations{
        {"tanh", mixden::tanh}, {"elu", elu}, {"relu", relu}, {"silu", silu}};
    const auto activation = activations.find(text("activation"));
    detail::require(activation != activations.end(), "activation", text("activation"), "tanh, elu, relu or silu");
    const Tensor x = Input(count("inputs"), has("dtype") ? detail::dtype_named(text("dtype")) : float32);
    Tensor h = x;
    for (const int units : detail::as_ints(detail::member(json_, "hidden", name_), "hidden"))
      h = Dense(units, activation->second)(h);
    return {x, head(h)};
  }

 private:
  Distribution head(const Tensor& h) const {
    const int targets = count("targets");
    const int components = count("components");
    if (has("family")) {
      const std::map<std::string, Head> families{{"student_t", heads::student_t()},
                                                 {"gamma", heads::gamma()},
                                                 {"negative_binomial", heads::negative_binomial()}};
      detail::require(families.contains(text("family")) && targets == 1, "family", text("family"),
                      "student_t, gamma or negative_binomial, with one target");
      return DistributionLayer(heads::mixture(components, families.at(text("family"))))(h);
    }
    if (text("covariance") == "full")
      return DistributionLayer(heads::mixture(components, heads::multivariate_normal(targets)))(h);
    detail::require(text("covariance") == "independent", "covariance", text("covariance"), "independent or full");
    if (targets == 1) return DistributionLayer(heads::mixture(components, heads::normal()))(h);
    // As a user would write it, with no head made for the purpose.
    const DistributionLayer joint([=](const Tensor& logits, const Tensor& locs, const Tensor& scales) {
      std::vector<Distribution> parts(targets);
      for (int d = 0; d < targets; ++d)
        parts[d] = MixtureSameFamily(Categorical::from_logits(logits[d]), Normal(locs[d], scales[d] + 1e-6));
      return Blockwise(JointSequential(parts));
    });
    const auto branch = [&](const Activation& activation) {
      return Reshape({targets, components})(Dense(targets * components, activation)(h));
    };
    return joint(branch(linear), branch(linear), branch(softplus));
  }

  std::string name_;
  const Json& json_;
};

std::vector<float> noise(std::size_t count, Generator& generator) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(generator.normal());
  return values;
}

double microseconds(double seconds) { return std::round(seconds * 1e8) / 100; }

/// The median and the 99.9th percentile of single calls, each on another row. They include reading the clock.
std::array<double, 2> percentiles(std::size_t rows, const std::function<void(std::size_t)>& call) {
  std::vector<double> times(20'000);
  for (std::size_t k = 0; k < times.size(); ++k) {
    const double start = seconds_now();
    call(k % rows);
    times[k] = seconds_now() - start;
  }
  std::ranges::sort(times);
  return {microseconds(times[times.size() / 2]), microseconds(times[times.size() * 999 / 1000])};
}

void measure(const std::string& name, const Workload& workload) {
  const std::size_t rows = workload.count("rows");
  Generator generator{1};
  const std::vector<float> inputs = noise(rows * workload.count("inputs"), generator);
  std::vector<float> targets = noise(rows * workload.count("targets"), generator);
  // Positive counts lie in the support of every family.
  if (workload.has("family"))
    std::ranges::transform(targets, targets.begin(), [](float z) { return std::ceil(std::exp(z)); });
  const Rows x(inputs, workload.count("inputs"));
  const Rows y(targets, workload.count("targets"));
  const double bytes_with_data = peak_bytes();
  Model model = workload.model();

  EpochTimer timer;
  fit(model, x, y,
      {.epochs = 4,
       .batch_size = workload.count("batch"),
       .optimizer = Adam(1e-3),
       .callbacks = {timer},
       .progress = false});
  const double training_bytes = peak_bytes() - bytes_with_data;
  const double scoring = median_seconds([&] { model.log_prob(x, y); });
  Predictor::Workspace workspace{Predictor(model)};
  const Rows first_x = x.subrows(0, 1);
  const Rows first_y = y.subrows(0, 1);
  const double latency = microseconds_for_a_call([&] { workspace.log_prob(first_x, first_y); });
  const auto rate = [&](double seconds) { return std::llround(static_cast<double>(rows) / seconds); };
  Json line{{"peer", "mixden"},
            {"workload", name},
            {"train_rows_per_s", rate(median(timer.times))},
            {"score_rows_per_s", rate(scoring)},
            {"latency_us", std::round(latency * 1e3) / 1e3}};
  if (workload.has("details")) {
    line["extra_mb"] = std::round(training_bytes / 1e5) / 10;
    Generator draws;
    line["log_prob_us"] =
        percentiles(rows, [&](std::size_t row) { workspace.log_prob(x.subrows(row, 1), y.subrows(row, 1)); });
    line["sample_us"] = percentiles(rows, [&](std::size_t row) { workspace.sample(x.subrows(row, 1), draws); });
    line["quantile_us"] = percentiles(rows, [&](std::size_t row) { workspace.quantile(x.subrows(row, 1), 0.95); });
    // Other families' modes are searched on a grid, which is not for real time.
    if (!workload.has("family"))
      line["mode_us"] = percentiles(rows, [&](std::size_t row) { workspace.mode(x.subrows(row, 1)); });
  }
  fmt::print("{}\n", detail::dump_json(line));
  std::fflush(stdout);
}

}  // namespace
}  // namespace mixden::bench

int main(int argc, char** argv) {
  using namespace mixden;
  if (argc < 2) {
    std::fputs("usage: mixden-bench WORKLOADS.json [WORKLOAD...]\n", stderr);
    return 2;
  }
  try {
    const detail::Json workloads = detail::parse_json(detail::read_all(argv[1]), argv[1]);
    std::vector<std::string> names(argv + 2, argv + argc);
    if (names.empty()) {
      for (const auto& item : workloads.items()) names.push_back(item.key());
    }
    for (const std::string& name : names) bench::measure(name, {name, detail::member(workloads, name, argv[1])});
  } catch (const Error& error) {
    fmt::print(stderr, "mixden-bench: {}\n", error.what());
    return 1;
  }
}

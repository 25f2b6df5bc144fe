// bench-queries MEMBERS ROWS: times the queries of ensembles of several families, on one thread. Prints a table of
// microseconds of processor time a row, each with its ratio to the time for an ensemble of normals.
#include <fmt/core.h>
#include <tbb/global_control.h>

#include <cmath>
#include <ctime>
#include <functional>
#include <mixden/combinators.hpp>
#include <mixden/evaluation.hpp>
#include <mixden/operations.hpp>

namespace md = mixden;

namespace {

constexpr int components = 5;

/// Random networks' outputs: for each row and component a logit, a place, a spread and a hurdle's logit.
struct Outputs {
  md::Tensor logits, place, spread, zero;
};

using Member = std::function<md::Distribution(const Outputs&)>;

md::Distribution mixed(const Outputs& raw, const md::Distribution& family) {
  return md::MixtureSameFamily(md::Categorical::from_logits(raw.logits), family);
}

md::Distribution hurdle(const Outputs& raw, const md::Distribution& family) {
  return mixed(raw, md::Hurdle(md::Bernoulli::from_logits(raw.zero), family));
}

md::Distribution log_normals(const Outputs& raw) { return md::LogNormal(raw.place, 0.5 * raw.spread); }
md::Distribution gammas(const Outputs& raw) { return md::Gamma(4.0 * raw.spread, exp(raw.place)); }
md::Distribution counts(const Outputs& raw, double size) {
  return md::NegativeBinomial(size * exp(raw.place), 4.0 * raw.spread);
}

md::Distribution normal_member(const Outputs& raw) {
  return md::Affine(mixed(raw, md::Normal(raw.place, raw.spread)), 5.0, 3.0);
}

md::Distribution log_normal_member(const Outputs& raw) { return md::Affine(mixed(raw, log_normals(raw)), 0.0, 3.0); }

/// Masses at 0, 1, …, which together have about a third of the probability.
md::Distribution with_points(const Outputs& raw, int points, const md::Distribution& body) {
  std::vector<md::Distribution> parts;
  std::vector<md::Tensor> logits;
  for (int k = 0; k < points; ++k) {
    parts.push_back(md::Deterministic(static_cast<double>(k)));
    logits.push_back(select(raw.zero, k % components) - std::log(2.0 * points));
  }
  parts.push_back(body);
  logits.emplace_back(0.0);
  return md::Mixture(md::Categorical::from_logits(stack(logits)), parts);
}

md::Distribution ensemble(const Member& member, int members, std::size_t rows) {
  md::Generator generator{1};
  const auto noise = [&] {
    return cast(md::Normal(broadcast_to(md::Tensor(0.0), {components}), 0.7).sample(generator, rows), md::float32);
  };
  std::vector<md::Distribution> parts(members);
  for (md::Distribution& part : parts) part = member({noise(), noise(), exp(noise()), noise()});
  return md::Mixture(md::Categorical::from_logits(broadcast_to(md::Tensor(0.0), {members})), parts);
}

/// Repeats a quick job until the clock can resolve it.
double processor_seconds(const std::function<void()>& job) {
  const std::clock_t start = std::clock();
  int repeats = 0;
  for (; std::clock() - start < CLOCKS_PER_SEC / 50; ++repeats) job();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / repeats;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "Usage: bench-queries MEMBERS ROWS\n");
    return 2;
  }
  const int members = std::stoi(argv[1]);
  const std::size_t rows = std::stoul(argv[2]);
  const tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
  const std::vector<std::pair<std::string, Member>> shapes{
      {"Normal", normal_member},
      {"Log-normal", log_normal_member},
      {"Counts near 10", [](const Outputs& raw) { return mixed(raw, counts(raw, 10)); }},
      {"Counts near 1000", [](const Outputs& raw) { return mixed(raw, counts(raw, 1000)); }},
      {"Normal, 12 points", [](const Outputs& raw) { return with_points(raw, 12, normal_member(raw)); }},
      {"Log-normal, 1 point", [](const Outputs& raw) { return with_points(raw, 1, log_normal_member(raw)); }},
      {"Counts near 10, 1 point", [](const Outputs& raw) { return with_points(raw, 1, mixed(raw, counts(raw, 10))); }},
      {"Hurdle log-normal", [](const Outputs& raw) { return hurdle(raw, log_normals(raw)); }},
      {"Hurdle gamma", [](const Outputs& raw) { return hurdle(raw, gammas(raw)); }},
      {"Hurdle counts near 10", [](const Outputs& raw) { return hurdle(raw, counts(raw, 10)); }}};

  fmt::print(
      "| Members | `interval` | `cdf` | `sample` | `stddev` | shortfall | `crps` | `evaluate` | `entropy` | "
      "`modes` |\n|---|---|---|---|---|---|---|---|---|---|\n");
  std::vector<double> of_normals;
  for (const auto& [name, member] : shapes) {
    const md::Distribution all = ensemble(member, members, rows);
    // The last two queries are slower, so they get fewer rows.
    const md::Distribution few = ensemble(member, members, rows / 16 + 1);
    md::Generator generator{2};
    const std::vector<double> y = all.sample(generator).values();
    const std::vector<std::pair<std::size_t, std::function<void()>>> queries{
        {rows, [&] { all.interval(0.9); }},
        {rows, [&] { all.cdf(y); }},
        {rows, [&] { all.sample(generator); }},
        {rows, [&] { all.stddev(); }},
        {rows, [&] { all.expected_shortfall(0.99); }},
        {rows, [&] { all.crps(y); }},
        {rows, [&] { md::evaluate(all, y); }},
        {few.rows(), [&] { few.entropy(); }},
        {few.rows(), [&] { few.modes(2); }}};
    fmt::print("| {} |", name);
    for (std::size_t k = 0; k < queries.size(); ++k) {
      const double time = 1e6 * processor_seconds(queries[k].second) / static_cast<double>(queries[k].first);
      if (of_normals.size() == k) of_normals.push_back(time);
      fmt::print(" {:.{}f} ({:.1f}×) |", time, time < 10 ? 1 : 0, time / of_normals[k]);
    }
    fmt::print("\n");
  }
}

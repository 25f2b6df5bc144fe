#include "forecast/dependence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"

namespace mixden::detail {
namespace {

using Weights = std::array<double, Dependence::kernels>;

/// The first kernels fade by these factors a step. Then come a random walk, a season that repeats, and one that fades.
constexpr std::array fading_rates{0.4, 0.7, 0.85, 0.94, 0.98, 0.995, 1.0};
constexpr std::size_t walk = fading_rates.size();
constexpr double season_fading = 0.7;

/// Each kernel's correlation between the steps a < b.
Weights correlations(int a, int b, int season) {
  Weights each{};
  for (std::size_t k = 0; k < fading_rates.size(); ++k) each[k] = std::pow(fading_rates[k], b - a);
  each[walk] = std::sqrt((a + 1.0) / (b + 1.0));
  if (season > 1 && (b - a) % season == 0) {
    each[walk + 1] = 1;
    each[walk + 2] = std::pow(season_fading, (b - a) / season);
  }
  return each;
}

/// The correlation between the scores of two steps, and the total weight of the windows that have both.
std::pair<double, double> observed_correlation(std::span<const ScoredWindow> windows, std::size_t a, std::size_t b) {
  double weight = 0, product = 0;
  std::array<double, 2> squares{}, hidden{};
  for (const ScoredWindow& window : windows) {
    const std::array pair{window.scores[a], window.scores[b]};
    if (std::isnan(pair[0].mean + pair[1].mean)) continue;
    weight += window.weight;
    product += window.weight * pair[0].mean * pair[1].mean;
    for (int k = 0; k < 2; ++k) {
      squares[k] += window.weight * pair[k].mean * pair[k].mean;
      hidden[k] += window.weight * pair[k].variance;
    }
  }
  if (squares[0] * squares[1] < 1e-12) return {0, 0};
  // Rounding hides part of a score, and weakens the correlation by the root of the share that it leaves.
  const double shown = squares[0] / (squares[0] + hidden[0]) * squares[1] / (squares[1] + hidden[1]);
  return {std::clamp(product / std::sqrt(squares[0] * squares[1] * shown), -1.0, 1.0), weight};
}

/// Least squares without negative weights, by coordinate descent.
Weights fit_kernels(std::span<const ScoredWindow> windows, const std::vector<int>& steps, int season) {
  std::array<Weights, Dependence::kernels> gram{};
  Weights moments{};
  for (std::size_t b = 1; b < steps.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      const auto [observed, weight] = observed_correlation(windows, a, b);
      const Weights each = correlations(steps[a], steps[b], season);
      for (int i = 0; i < Dependence::kernels; ++i) {
        moments[i] += weight * each[i] * observed;
        for (int j = 0; j < Dependence::kernels; ++j) gram[i][j] += weight * each[i] * each[j];
      }
    }
  }
  Weights weights{};
  for (int sweep = 0; sweep < 5000; ++sweep) {
    // The slowest kernels go first, so that they get the weight where a short horizon cannot tell kernels apart.
    for (int i = Dependence::kernels - 1; i >= 0; --i) {
      if (gram[i][i] == 0) continue;
      const double rest = moments[i] - std::inner_product(weights.begin(), weights.end(), gram[i].begin(), 0.0);
      weights[i] = std::max(0.0, weights[i] + rest / gram[i][i]);
    }
  }
  // Any excess over 1 comes off the quickest kernels, which matter least to a sum.
  double excess = std::accumulate(weights.begin(), weights.end(), -1.0);
  for (double& weight : weights) {
    const double cut = std::clamp(excess, 0.0, weight);
    weight -= cut;
    excess -= cut;
  }
  return weights;
}

}  // namespace

Dependence Dependence::learn(std::vector<ScoredWindow> windows, const std::vector<int>& steps, int season) {
  std::ranges::sort(windows, {}, &ScoredWindow::persistence);
  double weight = 0;
  for (const ScoredWindow& window : windows) weight += window.weight;
  const auto count = static_cast<std::size_t>(std::clamp(weight / 100, 1.0, 4.0));
  Dependence dependence;
  for (std::size_t k = 0; k < count && !windows.empty(); ++k) {
    const std::size_t first = k * windows.size() / count;
    const std::span own = std::span(windows).subspan(first, (k + 1) * windows.size() / count - first);
    dependence.groups_.push_back({own[0].persistence, fit_kernels(own, steps, season)});
  }
  return dependence;
}

void Dependence::draw(double persistence, int season, Generator& random, std::span<double> path) const {
  Weights weights{};
  for (const Group& group : groups_) {
    if (&group == groups_.data() || group.least_persistence <= persistence) weights = group.weights;
  }
  const double noise = std::sqrt(std::max(0.0, 1 - std::accumulate(weights.begin(), weights.end(), 0.0)));
  for (double& score : path) score = noise * random.normal();
  // Each kernel is a chain in which a step keeps a share of the one `lag` before it.
  const auto add_chain = [&](double weight, std::size_t lag, const auto& kept_at) {
    const double size = std::sqrt(weight);
    for (std::size_t phase = 0; weight > 0 && phase < std::min(lag, path.size()); ++phase) {
      double state = random.normal();
      for (std::size_t step = phase; step < path.size(); step += lag) {
        const double kept = step == phase ? 1 : kept_at(static_cast<double>(step));
        if (kept < 1) state = kept * state + std::sqrt(1 - kept * kept) * random.normal();
        path[step] += size * state;
      }
    }
  };
  for (std::size_t k = 0; k < fading_rates.size(); ++k)
    add_chain(weights[k], 1, [&](double) { return fading_rates[k]; });
  add_chain(weights[walk], 1, [](double step) { return std::sqrt(step / (step + 1)); });
  add_chain(weights[walk + 1], season, [](double) { return 1.0; });
  add_chain(weights[walk + 2], season, [](double) { return season_fading; });
}

Json Dependence::to_json() const {
  Json json = Json::array();
  for (const auto& [least, weights] : groups_) json.push_back({{"persistence", least}, {"weights", weights}});
  return json;
}

Dependence Dependence::from_json(const Json& json) {
  constexpr std::string_view what = "the dependence between steps";
  Dependence dependence;
  for (const Json& each : as_array(json, what)) {
    const std::vector<double> weights = as_numbers(member(each, "weights", what), what);
    if (weights.size() != kernels || !std::ranges::all_of(weights, [](double w) { return w >= 0 && w < 1.001; }))
      fail<DataError>("{} is damaged", what);
    Group& group = dependence.groups_.emplace_back(as_number(member(each, "persistence", what), what), Weights{});
    std::ranges::copy(weights, group.weights.begin());
  }
  return dependence;
}

}  // namespace mixden::detail

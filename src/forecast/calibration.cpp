#include "forecast/calibration.hpp"

#include <algorithm>
#include <numbers>

#include "core/hash.hpp"
#include "distributions/numerics/special.hpp"

namespace mixden::detail {
namespace {

/// The origins of windows, from `first` to before `end`. Only values before `end` are scored.
struct Span {
  const Series* series;
  int first;
  int end;
};

/// Where observed values fell in their forecasts.
struct Ranks {
  std::vector<ScoredWindow> windows;
  /// For each window and scored step, the forecast's probabilities below and up to the value; NaN if it is missing.
  std::vector<Interval> ranks;
  /// How many windows without overlap the spans hold.
  double independent = 0;
};

/// The steps to score: all of a short horizon, and pairs of neighbours spread over a long one.
std::vector<int> scored_steps(int horizon) {
  constexpr int most = 64;
  std::vector<int> steps(std::min(horizon, most));
  for (int k = 0; k < std::ssize(steps); ++k)
    steps[k] = horizon <= most ? k : k / 2 * (horizon - 2) / (most / 2 - 1) + k % 2;
  return steps;
}

/// The mean and variance of a standard normal number, given that its cdf lies in `rank`.
NormalScore score_of(Interval rank) {
  if (std::isnan(rank.low)) return {NAN, 0};
  // One wild value must not decide a correlation.
  constexpr double edge = 1e-4;
  const double low = std::clamp(rank.low, edge, 1 - edge);
  const double high = std::clamp(rank.high, edge, 1 - edge);
  const double a = standard_normal_quantile(low);
  const double b = standard_normal_quantile(high);
  if (high - low < 1e-5) return {(a + b) / 2, 0};
  const auto density = [](double z) { return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2; };
  const double mean = (density(a) - density(b)) / (high - low);
  return {mean, std::max(0.0, 1 + (a * density(a) - b * density(b)) / (high - low) - mean * mean)};
}

/// Forecasts a random choice of about `most` windows in the spans.
Ranks rank_values(const ForecastDesign& design, const Model& model, const std::vector<Span>& spans, std::size_t most) {
  const int horizon = design.options.horizon;
  const std::vector<int> steps = scored_steps(horizon);
  Ranks result;
  double origins = 0;
  // Origins that leave a whole horizon show every step; a span too short for that has one.
  const auto count_of = [&](const Span& span) { return std::max(span.end - span.first - horizon, 0) + 1; };
  for (const Span& span : spans) {
    origins += count_of(span);
    result.independent += static_cast<double>(span.end - span.first) / horizon;
  }
  const double chance = std::min(1.0, static_cast<double>(most) / origins);
  const double weight = std::min(1.0, result.independent / (chance * origins));
  Generator random{mix(design.options.seed, "calibration")};
  std::vector<float> x;
  std::vector<double> ends;
  for (const Span& span : spans) {
    const Support support = Support::of(design, *span.series, span.end);
    for (int origin = span.first; origin < span.first + count_of(span); ++origin) {
      if (random.uniform() > chance) continue;
      const Window window(design, *span.series, support, 0, origin);
      result.windows.push_back({window.persistence(), weight, {}});
      for (const int ahead : steps) {
        const int step = origin + ahead;
        const bool has_value = step < span.end && !std::isnan(span.series->values[step]);
        result.ranks.push_back({has_value ? 0 : NAN, NAN});
        if (!has_value) continue;
        window.write(step, x);
        const auto [low, high] = window.measured(span.series->values[step]);
        ends.insert(ends.end(), {low, high});
      }
    }
  }
  if (!ends.empty()) {
    const Distribution forecast = model.predict(Rows(x, Window::width(design)));
    const Tensor low = forecast.cdf(Rows(ends.data(), ends.size() / 2, 1, 2, 1));
    const Tensor high = forecast.cdf(Rows(ends.data() + 1, ends.size() / 2, 1, 2, 1));
    for (std::size_t row = 0; Interval & rank : result.ranks) {
      if (std::isnan(rank.low)) continue;
      rank = {low.at(row), high.at(row)};
      ++row;
    }
  }
  for (std::size_t k = 0; k < result.ranks.size(); ++k)
    result.windows[k / steps.size()].scores.push_back(score_of(result.ranks[k]));
  return result;
}

/// The factor on normal scores at which central intervals cover their level, shrunk towards 1 if the evidence is thin.
double widening_for(const Ranks& held_out, std::size_t series) {
  const auto shortfall = [&](double factor) {
    double sum = 0;
    for (const double level : {0.7, 0.8, 0.9}) {
      const double tail = normal_cdf(factor * standard_normal_quantile((1 - level) / 2));
      for (const auto& [low, high] : held_out.ranks) {
        if (std::isnan(low)) continue;
        const double inside = std::min(high, 1 - tail) - std::max(low, tail);
        sum += level - (high > low ? std::max(0.0, inside) / (high - low) : inside >= 0 ? 1 : 0);
      }
    }
    return sum;
  };
  Interval range{0.7, 2.5};
  for (int round = 0; round < 12; ++round) {
    const double middle = std::sqrt(range.low * range.high);
    (shortfall(middle) > 0 ? range.low : range.high) = middle;
  }
  // A few windows show mostly chance, and it takes more of them to narrow an interval than to widen it.
  const double doubt = range.low < 1 ? 30 : 5;
  // Series share their good and bad times, so many of them do not make up for a short period.
  const double periods = held_out.independent / static_cast<double>(series);
  return std::pow(range.low, 1 / (1 + doubt / held_out.independent + 1 / periods));
}

}  // namespace

std::vector<Stretch> without_ends(const std::vector<Series>& all, int horizon) {
  std::vector<Stretch> stretches;
  for (const Series& series : all) {
    const int length = series.values_end;
    stretches.push_back({&series, length - std::min(std::max(horizon, length / 10), length / 3)});
  }
  return stretches;
}

void calibrate(ForecastDesign& design, const Model& trial, const std::vector<Stretch>& trained,
               const std::vector<Series>& simulated) {
  std::vector<Span> later;
  std::vector<Span> earlier;
  std::vector<Span> others;
  for (const auto& [series, end] : trained) {
    if (end < series->values_end) later.push_back({series, end, series->values_end});
    if (end > 2) earlier.push_back({series, end / 3, end});
  }
  others.reserve(simulated.size());
  for (const Series& series : simulated) others.push_back({&series, series.values_end / 2, series.values_end});

  Ranks held_out = rank_values(design, trial, later, 2000);
  const auto is_scored = [](const Interval& rank) { return !std::isnan(rank.low); };
  if (std::ranges::any_of(held_out.ranks, is_scored)) design.widening = widening_for(held_out, later.size());
  std::vector<ScoredWindow> windows = std::move(held_out.windows);
  const auto add = [&](const std::vector<Span>& spans, double most_weight) {
    Ranks more = rank_values(design, trial, spans, 1000);
    double weight = 0;
    for (const ScoredWindow& window : more.windows) weight += window.weight;
    for (ScoredWindow& window : more.windows) {
      window.weight *= std::min(1.0, most_weight / weight);
      windows.push_back(std::move(window));
    }
  };
  // With the held-out windows alone, one shock that all series share would pass for a lasting correlation of steps.
  add(earlier, std::max(200.0, held_out.independent));
  if (held_out.independent < 20) add(others, 3);
  design.dependence = Dependence::learn(std::move(windows), scored_steps(design.options.horizon), design.season);
}

}  // namespace mixden::detail

#include "forecast/outlook.hpp"

#include <algorithm>
#include <numeric>

#include "core/hash.hpp"
#include "distributions/numerics/special.hpp"

namespace mixden::detail {
namespace {

constexpr int knots = 37;
constexpr double farthest_score = 4.5;
constexpr double spacing = 2 * farthest_score / (knots - 1);
constexpr int paths_of_a_total = 2000;

/// Normal scores and their weights, close enough together that rounding to counts does not upset a mean.
const std::vector<std::pair<double, double>>& quadrature() {
  static const auto points = [] {
    constexpr int count = 1000;
    std::vector<std::pair<double, double>> all;
    double total = 0;
    for (int k = 0; k < count; ++k) {
      const double score = farthest_score * (2 * k + 1 - count) / count;
      total += all.emplace_back(score, std::exp(-score * score / 2)).second;
    }
    for (auto& [score, weight] : all) weight /= total;
    return all;
  }();
  return points;
}

}  // namespace

Outlook::Outlook(const ForecastDesign& design, const Window& window, std::vector<double> curves)
    : design_(&design), window_(window), curves_(std::move(curves)) {}

int Outlook::steps() const { return static_cast<int>(curves_.size() / knots); }

double Outlook::value(int step, double score) const {
  const double place = (design_->widening * score + farthest_score) / spacing;
  const int knot = std::clamp(static_cast<int>(place), 0, knots - 2);
  const double* const curve = &curves_[step * knots + knot];
  return window_.support().nearest(window_.value_at(curve[0] + (place - knot) * (curve[1] - curve[0])));
}

MeanAndQuantiles Outlook::at(int step, const std::vector<double>& levels) const {
  const double median = value(step, 0);
  double sum = 0, squares = 0;
  for (const auto& [score, weight] : quadrature()) {
    const double departure = value(step, score) - median;
    sum += weight * departure;
    squares += weight * departure * departure;
  }
  MeanAndQuantiles result{median + sum, std::sqrt(std::max(0.0, squares - sum * sum)), {}};
  for (const double level : levels) result.quantiles.push_back(value(step, standard_normal_quantile(level)));
  return result;
}

std::vector<double> Outlook::path(std::uint64_t seed, int number) const {
  Generator random{mix(mix(seed, window_.series().name), number)};
  std::vector<double> path(steps());
  design_->dependence.draw(window_.persistence(), design_->season, random, path);
  for (int step = 0; step < steps(); ++step) path[step] = value(step, path[step]);
  return path;
}

MeanAndQuantiles Outlook::total(std::uint64_t seed, const std::vector<double>& levels) const {
  MeanAndQuantiles result{};
  for (int step = 0; step < steps(); ++step) result.mean += at(step, {}).mean;
  std::vector<double> sums;
  for (int number = 0; number < paths_of_a_total; ++number) {
    const std::vector<double> values = path(seed, number);
    result.stddev += std::pow(sums.emplace_back(std::reduce(values.begin(), values.end())) - result.mean, 2);
  }
  result.stddev = std::sqrt(result.stddev / paths_of_a_total);
  std::ranges::sort(sums);
  for (const double level : levels)
    result.quantiles.push_back(sums[static_cast<std::size_t>(std::ceil(level * paths_of_a_total)) - 1]);
  return result;
}

void look_ahead(const ForecastDesign& design, const Model& model, const std::vector<Window>& windows, int steps,
                const std::function<void(const std::vector<Outlook>&)>& take) {
  const std::size_t at_once = std::max(1, 4096 / steps);
  for (std::size_t first = 0; first < windows.size(); first += at_once) {
    const std::span some = std::span(windows).subspan(first, std::min(at_once, windows.size() - first));
    std::vector<float> x;
    for (const Window& window : some) {
      for (int step = 0; step < steps; ++step) window.write(window.origin() + step, x);
    }
    const Distribution forecast = model.predict(Rows(x, Window::width(design)));
    std::vector<double> curves(forecast.rows() * knots);
    for (int knot = 0; knot < knots; ++knot) {
      const double level = normal_cdf(knot * spacing - farthest_score);
      const std::vector<double> values = forecast.quantile(level).values();
      for (std::size_t row = 0; row < values.size(); ++row) curves[row * knots + knot] = values[row];
    }
    std::vector<Outlook> outlooks;
    const std::ptrdiff_t size = std::ptrdiff_t{steps} * knots;
    for (auto from = curves.begin(); const Window& window : some) {
      outlooks.emplace_back(design, window, std::vector(from, from + size));
      from += size;
    }
    take(outlooks);
  }
}

}  // namespace mixden::detail

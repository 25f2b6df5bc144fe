#include <algorithm>
#include <set>

#include "distributions/families/sampled.hpp"

namespace mixden::detail {
namespace {

struct Point {
  double value;
  /// The cdf times n + 1, since n draws cut the line into n + 1 parts of about equal probability.
  double level;
};

/// A whole number is a cell of width 1. The numbers between two that were drawn share half a draw.
std::vector<Point> cells_of(std::span<const double> draws) {
  std::vector<Point> points;
  for (auto first = draws.begin(); first != draws.end();) {
    const auto end = std::upper_bound(first, draws.end(), *first);
    if (first == draws.begin() || first[-1] + 1 < *first)
      points.push_back({*first - 0.5, static_cast<double>(first - draws.begin()) + 0.75});
    const bool has_gap = end == draws.end() || *first + 1 < *end;
    points.push_back({*first + 0.5, static_cast<double>(end - draws.begin()) + (has_gap ? 0.25 : 0.5)});
    first = end;
  }
  return points;
}

std::vector<Point> all_points(std::span<const double> draws, Measure measure, Interval support) {
  const bool is_whole = measure == Measure::masses;
  std::vector<Point> points = is_whole ? cells_of(draws) : std::vector<Point>();
  for (std::size_t k = 0; k < draws.size() && !is_whole; ++k) points.push_back({draws[k], static_cast<double>(k + 1)});
  const Point low{std::min(is_whole ? std::ceil(support.low) - 0.5 : support.low, points.front().value), 0};
  const Point high{std::max(is_whole ? std::floor(support.high) + 0.5 : support.high, points.back().value),
                   static_cast<double>(draws.size() + 1)};
  // A draw on an end of the support leaves no room beyond it, and a jump there would be a mass that is not real.
  if (low.value == points.front().value) points.front() = low;
  if (high.value == points.back().value) points.back() = high;
  if (std::isfinite(low.value) && low.value < points.front().value) points.insert(points.begin(), low);
  if (std::isfinite(high.value) && high.value > points.back().value) points.push_back(high);
  return points;
}

/// The point that lies furthest from the line through the kept ones, in units of what chance would do; 0 if none lies
/// further than `least`.
std::size_t worst_point(const std::vector<Point>& points, const std::set<std::size_t>& kept, double least) {
  std::size_t worst = 0;
  for (auto left = kept.begin(), right = std::next(left); right != kept.end(); left = right++) {
    const Point a = points[*left];
    const Point b = points[*right];
    if (a.value == b.value) continue;
    const double slope = (b.level - a.level) / (b.value - a.value);
    const double chance = std::sqrt(b.level - a.level);
    for (std::size_t k = *left + 1; k < *right; ++k) {
      const double miss = std::abs(points[k].level - a.level - slope * (points[k].value - a.value));
      if (miss > least * chance) std::tie(worst, least) = std::pair(k, miss / chance);
    }
  }
  return worst;
}

}  // namespace

void trace_cdf(std::span<const double> draws, Measure measure, Interval support, double* values, double* cdf) {
  const std::vector<Point> points = all_points(draws, measure, support);
  const auto total = static_cast<double>(draws.size() + 1);
  // Points at fixed probabilities, closer in the tails, leave the quantiles without a bias.
  std::set<std::size_t> kept{0, 1, points.size() - 2, points.size() - 1};
  const auto keep = [&](double probability) {
    kept.insert(std::ranges::lower_bound(points.begin(), points.end() - 1, probability * total, {}, &Point::level) -
                points.begin());
  };
  for (int k = 1; k < 32; ++k) keep(k / 32.0);
  for (const double tail : {0.004, 0.01, 0.02, 0.047}) {
    keep(tail);
    keep(1 - tail);
  }
  // The remaining points go to masses, and to the edges of gaps between modes. A density gets a higher threshold, so
  // that it does not follow mere noise.
  while (kept.size() < sampled_points) {
    if (!kept.insert(worst_point(points, kept, measure == Measure::density ? 1.5 : 1e-9)).second) break;
  }
  auto next = kept.begin();
  for (int k = 0; k < sampled_points; ++k) {
    const Point point = next == kept.end() ? points.back() : points[*next++];
    values[k] = point.value;
    cdf[k] = point.level / total;
  }
}

}  // namespace mixden::detail

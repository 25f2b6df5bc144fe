#include "testing/density.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "distributions/impl.hpp"

namespace mixden::detail {
namespace {

using Values = std::vector<double>;

/// The cdf at ascending points.
struct Steps {
  Values points;
  Values totals;
};

Values heights_at(const Distribution& distribution, const Values& points) {
  Values heights = exp(distribution.log_prob(Tensor::per_row(points, {}))).values();
  std::ranges::replace(heights, INFINITY, 0);
  return heights;
}

Steps sum_masses(const Distribution& distribution, const Values& sorted) {
  const double range = sorted.back() - sorted.front();
  if (range > 1e6) fail<NumericError>("the draws span {} values, too many to add up; give the family a cdf", range);
  const double margin = std::ceil(1000 + 2 * range);
  Steps steps{Values(static_cast<std::size_t>(range + 2 * margin)), {}};
  std::iota(steps.points.begin(), steps.points.end(), std::floor(sorted.front()) - margin);
  steps.totals = heights_at(distribution, steps.points);
  std::partial_sum(steps.totals.begin(), steps.totals.end(), steps.totals.begin());
  return steps;
}

/// The cells lie between neighbouring draws, so each holds little probability. Beyond the draws they grow.
Steps integrate(const Distribution& distribution, const Values& sorted) {
  Values edges = sorted;
  const double range = std::max(sorted.back() - sorted.front(), 1e-100);
  for (int k = -300; k < 100; ++k) {
    const double distance = range * std::pow(1.2, k);
    edges.insert(edges.end(), {sorted.front() - distance, sorted.back() + distance});
  }
  std::ranges::sort(edges);
  Values nodes;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    for (const double node : gauss_nodes) nodes.push_back(std::lerp(edges[i - 1], edges[i], (node + 1) / 2));
  }
  const Values heights = heights_at(distribution, nodes);
  Values totals{0};
  for (std::size_t i = 1; i < edges.size(); ++i) {
    const double sum = std::inner_product(gauss_weights.begin(), gauss_weights.end(), &heights[5 * (i - 1)], 0.0);
    totals.push_back(totals.back() + sum * (edges[i] - edges[i - 1]) / 2);
  }
  return {edges, totals};
}

}  // namespace

testing::Report check_against_density(const Values& samples, const Distribution& distribution, double rate) {
  if (!std::ranges::all_of(samples, [](double x) { return std::isfinite(x); })) return {{"a draw is not finite"}};
  Values sorted = samples;
  std::ranges::sort(sorted);
  const Steps steps = (distribution.impl().is_discrete(0) ? sum_masses : integrate)(distribution, sorted);
  // A cell at a jump or a pole may be wrong by what it holds, which is about the share of one draw.
  const double slack = 30 / static_cast<double>(samples.size());
  if (std::abs(steps.totals.back() - 1) > slack)
    return {{fmt::format("the total probability is {:.6g}, not 1", steps.totals.back())}};
  const auto cdf = [&](double x) {
    const auto above = std::ranges::upper_bound(steps.points, x) - steps.points.begin();
    return above == 0 ? 0 : steps.totals[above - 1] / steps.totals.back();
  };
  const double distance = testing::dkw(samples, cdf).statistic;
  const double bound = testing::dkw_bound(samples.size(), rate);
  if (distance <= bound + slack) return {};
  return {{fmt::format("the draws' cdf is up to {:.3g} from the integral of the density; chance allows {:.3g}",
                       distance, bound)}};
}

}  // namespace mixden::detail

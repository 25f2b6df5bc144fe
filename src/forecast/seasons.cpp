#include "forecast/seasons.hpp"

#include <algorithm>

#include "forecast/window.hpp"

namespace mixden::detail {
namespace {

/// The logarithm of the mean change over `lag` steps beside that over `unit` steps, averaged over the series that hold
/// the lag twice. NaN if none does.
double relative_change(const std::vector<Series>& all, int lag, int unit) {
  constexpr std::size_t most_series = 200;
  constexpr int most_steps = 2000;
  double sum = 0, count = 0;
  for (std::size_t k = 0; k < all.size(); k += 1 + all.size() / most_series) {
    const Series& series = all[k];
    if (series.values_end < 2 * lag + 8) continue;
    double over_lag = 0, over_unit = 0;
    for (int step = std::max(lag, series.values_end - most_steps); step < series.values_end; ++step) {
      const double far = std::abs(series.values[step] - series.values[step - lag]);
      const double near = std::abs(series.values[step] - series.values[step - unit]);
      if (std::isnan(far + near)) continue;
      over_lag += far;
      over_unit += near;
    }
    if (over_unit == 0) continue;
    sum += std::log(over_lag / over_unit + 0.01);
    ++count;
  }
  return sum / count;
}

/// The multiple of `unit` over which the values change clearly less than over shorter ones, or 0.
int repeating_multiple(const std::vector<Series>& all, int unit, int most) {
  constexpr double clear_dip = 0.12;
  std::vector<double> changes{NAN, 0};
  for (int k = 2; k <= most + 1 && k <= longest_season / unit; ++k) {
    const double change = relative_change(all, k * unit, unit);
    if (std::isnan(change)) break;
    changes.push_back(change);
  }
  int best = 0;
  double peak = 0;
  for (int k = 2; k + 1 < std::ssize(changes); ++k) {
    const bool is_dip = changes[k] < peak - clear_dip && changes[k] <= std::min(changes[k - 1], changes[k + 1]);
    // A ripple on the way up, or a multiple of a season, must not take the place of the season itself.
    const bool is_better = best == 0 || (k % best != 0 && k <= 2 * best && changes[k] < changes[best] - clear_dip);
    if (is_dip && is_better) best = k;
    peak = std::max(peak, changes[k]);
  }
  return best * unit;
}

}  // namespace

void find_seasons(ForecastDesign& design, const std::vector<Series>& all) {
  const std::vector<int> calendar = design.grid.seasons();
  const int given = design.options.season;
  design.season = given > 0 ? given : !calendar.empty() ? calendar[0] : std::max(1, repeating_multiple(all, 1, 400));
  if (design.season == 1) return;
  const int longest = std::ranges::max(all, {}, &Series::values_end).values_end;
  if (calendar.size() > 1 && design.season == calendar[0]) {
    if (calendar[1] < longest) design.long_season = calendar[1];
  } else if (calendar.empty()) {
    design.long_season = repeating_multiple(all, design.season, 53);
    // So many steps are a day, whatever the times are called, and even a few series with a week deserve it.
    constexpr std::array steps_of_a_day{24, 48, 96, 144, 288, 1440};
    if (design.long_season == 0 && std::ranges::count(steps_of_a_day, design.season) > 0 && 7 * design.season < longest)
      design.long_season = 7 * design.season;
  }
}

}  // namespace mixden::detail

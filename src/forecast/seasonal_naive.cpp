#include "forecast/seasonal_naive.hpp"

#include "distributions/numerics/special.hpp"

namespace mixden::detail {

SeasonalNaive::SeasonalNaive(const Window& window, int season) : window_(window), season_(season) {
  const std::vector<double>& values = window.series().values;
  double sum = 0, squares = 0, count = 0;
  for (int step = season; step < window.origin(); ++step) {
    const double change = values[step] - values[step - season];
    if (std::isnan(change)) continue;
    sum += std::abs(change);
    squares += change * change;
    ++count;
  }
  if (sum == 0) return;
  usual_change_ = sum / count;
  variance_ = squares / count;
}

double SeasonalNaive::repeated(int step) const {
  const std::vector<double>& values = window_.series().values;
  // If the phase has never had a value, the last one of any phase serves.
  for (const int lag : {season_, 1}) {
    for (int then = window_.origin() + step % lag - lag; then >= 0; then -= lag) {
      if (!std::isnan(values[then])) return values[then];
    }
  }
  return NAN;
}

std::vector<double> SeasonalNaive::normal(double mean, double variance, const std::vector<double>& levels) const {
  std::vector<double> quantiles;
  quantiles.reserve(levels.size());
  for (const double level : levels)
    quantiles.push_back(window_.support().nearest(mean + std::sqrt(variance) * standard_normal_quantile(level)));
  return quantiles;
}

std::vector<double> SeasonalNaive::quantiles(int step, const std::vector<double>& levels) const {
  const int seasons = step / season_ + 1;
  return normal(repeated(step), seasons * variance_, levels);
}

std::vector<double> SeasonalNaive::total_quantiles(int steps, const std::vector<double>& levels) const {
  double mean = 0, variance = 0;
  for (int step = 0; step < steps; ++step) {
    mean += repeated(step);
    // A step's error stays in every later step of its phase.
    const int echoes = (steps - 1 - step) / season_ + 1;
    variance += variance_ * echoes * echoes;
  }
  return normal(mean, variance, levels);
}

}  // namespace mixden::detail

#include "forecast/window_draws.hpp"

#include <algorithm>
#include <numeric>

#include "core/hash.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t fewest_rows = 25'000;
constexpr std::size_t most_rows = 200'000;
/// Summarising a window costs more than a row does, so several rows share it.
constexpr std::size_t rows_per_window = 4;

std::size_t count_values(const std::vector<Stretch>& stretches) {
  std::size_t count = 0;
  for (const auto& [series, end] : stretches)
    count += std::ranges::count_if(std::span(series->values).first(end), [](double y) { return !std::isnan(y); });
  return count;
}

}  // namespace

std::vector<Stretch> whole(const std::vector<Series>& all) {
  std::vector<Stretch> stretches;
  stretches.reserve(all.size());
  for (const Series& series : all) stretches.push_back({&series, series.values_end});
  return stretches;
}

WindowDraws::WindowDraws(const ForecastDesign& design, const std::vector<Stretch>& stretches,
                         const std::vector<Series>& simulated, std::uint64_t seed)
    : design_(design), seed_(seed), code_counts_(Window::code_counts(design)) {
  const std::size_t values = count_values(stretches);
  rows_per_epoch_ = std::clamp<std::size_t>(values, fewest_rows, most_rows);
  // The values of a small table come up three times an epoch, and simulated ones fill the rest.
  const double share = std::min(0.97, 3 * static_cast<double>(values) / static_cast<double>(rows_per_epoch_));
  add(stretches, share, true);
  add(whole(simulated), 1 - share, false);
}

void WindowDraws::add(const std::vector<Stretch>& stretches, double share, bool favours_large) {
  std::vector<double> counts;
  std::vector<double> favours;
  for (const auto& [series, end] : stretches) {
    Source source{series, Support::of(design_, *series, end), {}};
    double size = 0;
    for (int step = 0; step < end; ++step) {
      if (std::isnan(series->values[step])) continue;
      source.steps.push_back(step);
      size += std::abs(series->values[step]);
    }
    if (source.steps.empty()) continue;
    counts.push_back(static_cast<double>(source.steps.size()));
    // The likelihood treats all sizes alike, but errors in large series cost their users more.
    favours.push_back(favours_large ? std::max(0.5, std::sqrt(size / counts.back() / design_.typical_size)) : 1);
    sources_.push_back(std::move(source));
  }
  const auto total = [&] { return std::inner_product(counts.begin(), counts.end(), favours.begin(), 0.0); };
  // A series that came up much more often than the rest would be learnt by heart.
  for (int round = 0; round < 10; ++round) {
    const double most = 5 * total() / std::reduce(counts.begin(), counts.end());
    for (double& favour : favours) favour = std::min(favour, most);
  }
  const double unit = share / total();
  for (std::size_t k = 0; k < counts.size(); ++k)
    reach_.push_back((reach_.empty() ? 0 : reach_.back()) + unit * counts[k] * favours[k]);
}

RowBlock WindowDraws::rows(std::int64_t epoch, std::size_t first, std::size_t count) const {
  const int horizon = design_.options.horizon;
  std::vector<float> x;
  std::vector<float> y;
  x.reserve(count * 128);
  for (std::size_t row = first; row < first + count;) {
    Generator random{mix(mix(seed_, epoch), row)};
    const Source& source =
        sources_[std::ranges::lower_bound(reach_, random.uniform() * reach_.back()) - reach_.begin()];
    const auto below = [&](auto bound) { return static_cast<int>(random.below(bound)); };
    const auto up_to = [&](double most) { return static_cast<int>(std::pow(most + 1, random.uniform())); };
    // The first row is for this value. A few windows have no past at all, as a new series has.
    int step = source.steps[below(source.steps.size())];
    int origin = step - below(horizon);
    if (origin < 1) origin = step > 0 && below(20) > 0 ? 1 + below(step) : 0;
    // Some windows forget their start or miss their end, as short series and late reports do.
    const int start = below(16) == 0 ? std::max(0, origin + 1 - up_to(4.0 * design_.season + 24)) : 0;
    const int late = below(50) == 0 ? std::min(up_to(horizon), origin - start) : 0;
    const Window window(design_, *source.series, source.support, start, origin - late);
    const auto from = std::ranges::lower_bound(source.steps, origin);
    const auto choices = std::lower_bound(from, source.steps.end(), origin + horizon) - from;
    for (std::size_t k = 0; k < std::min<std::size_t>(rows_per_window, choices) && row < first + count; ++k, ++row) {
      if (k > 0) step = from[below(choices)];
      window.write(step, x);
      for (std::size_t c = 0; c < code_counts_.size(); ++c) {
        if (below(20) == 0) x[x.size() - code_counts_.size() + c] = static_cast<float>(code_counts_[c] - 1);
      }
      const auto [low, high] = window.measured(source.series->values[step]);
      y.insert(y.end(), {static_cast<float>(low), static_cast<float>(high)});
    }
  }
  const auto width = static_cast<int>(x.size() / count);
  return {Rows(std::move(x), width), Rows(std::move(y), 2)};
}

}  // namespace mixden::detail

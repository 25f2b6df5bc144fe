#include "evaluation/report/pair_plots.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/shapes.hpp"
#include "evaluation/marginal.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t most_rows = 3;
constexpr std::size_t draws = 400;

/// An axis that holds the observed value and all but the most extreme draws.
Axis axis_for(const std::string& name, std::vector<double> values, double observed) {
  std::ranges::sort(values);
  const double low = std::min(values[1], observed);
  const double high = std::max(values[values.size() - 2], observed);
  const double margin = high > low ? 0.06 * (high - low) : 0.5 + 1e-3 * std::abs(low);
  return {name, {low - margin, high + margin}};
}

}  // namespace

void PairPlots::add(const Table& rows, const Distribution& prediction, const Rows& y, std::size_t first_row) {
  const int targets = std::min(y.width(), most_targets);
  if (targets < 2) return;
  std::map<std::uint64_t, std::size_t> candidates;
  for (std::size_t row = 0; row < y.rows(); ++row) {
    if (std::ranges::any_of(iota(targets), [&](int k) { return std::isnan(y(row, k)); })) continue;
    candidates[mix(0, first_row + row)] = row;
    if (candidates.size() > most_rows) candidates.erase(std::prev(candidates.end()));
  }
  for (const auto& [key, row] : candidates) {
    if (rows_.size() == most_rows && key > rows_.rbegin()->first) break;
    Generator generator{key};
    const Rows drawn(draw_for_rows(prediction, row, 1, draws, generator));
    Row& kept = rows_[key];
    kept.place = fmt::format("{} {}", rows.origin().unit, rows.origin().positions.at(row));
    for (int k = 0; k < targets; ++k) {
      kept.observed.push_back(y(row, k));
      std::vector<double>& own = kept.draws.emplace_back(draws);
      for (std::size_t i = 0; i < draws; ++i) own[i] = drawn(i, k);
    }
    if (rows_.size() > most_rows) rows_.erase(std::prev(rows_.end()));
  }
}

std::vector<PairPlots::Example> PairPlots::examples(const std::vector<std::string>& names) const {
  std::vector<Example> result;
  for (const auto& [key, row] : rows_) {
    Example example{row.place, {}};
    for (std::size_t j = 1; j < row.draws.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const Axis across = axis_for(names.at(i), row.draws[i], row.observed[i]);
        const Axis up = axis_for(names.at(j), row.draws[j], row.observed[j]);
        Plot& plot = example.pairs.emplace_back(across, up, 260, 240);
        plot.dots(row.draws[i], row.draws[j], colours::model);
        plot.line({row.observed[i], row.observed[i]}, {up.range.low, up.range.high}, colours::data);
        plot.line({across.range.low, across.range.high}, {row.observed[j], row.observed[j]}, colours::data);
      }
    }
    result.push_back(std::move(example));
  }
  return result;
}

}  // namespace mixden::detail

#include "estimator/explain/feature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

namespace mixden::detail {
namespace {

using Levels = std::vector<Feature::Level>;

constexpr std::size_t most_categories = 24;

/// Cuts the ascending values into stretches, and gives the median of each with the stretch's share. The outer stretches
/// are short, since the ends often matter most.
Levels quantiles_of(const Levels& ascending) {
  constexpr std::array ends{0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0};
  if (ascending.size() <= ends.size()) return ascending;
  double total = 0;
  for (const Feature::Level& level : ascending) total += level.share;
  Levels levels;
  auto at = ascending.begin();
  double below = 0;
  for (double start = 0; const double end : ends) {
    while (at + 1 != ascending.end() && below + at->share < total * (start + end) / 2) below += (at++)->share;
    if (levels.empty() || levels.back().donor != at->donor) levels.push_back({at->donor, 0});
    levels.back().share += total * (end - start);
    start = end;
  }
  return levels;
}

std::string date_text(double days) {
  const double minutes = std::round(days * 1440);
  const double whole = std::floor(minutes / 1440);
  if (!(std::abs(whole) < 1e7)) return fmt::format("day {:.6g}", days);
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(static_cast<int>(whole)))};
  const auto rest = static_cast<int>(minutes - 1440 * whole);
  return fmt::format("{:04}-{:02}-{:02}{}", static_cast<int>(day.year()), static_cast<unsigned>(day.month()),
                     static_cast<unsigned>(day.day()),
                     rest > 0 ? fmt::format(" {:02}:{:02}", rest / 60, rest % 60) : "");
}

}  // namespace

std::vector<Feature> Feature::all_of(const Encoder& encoder) {
  std::vector<Feature> features;
  for (int first = 0; const ColumnCode& code : encoder.features) {
    features.push_back(Feature(code, first));
    first += code.width();
  }
  return features;
}

double Feature::key(const Specimen& row) const {
  const std::span own = std::span(row.x).subspan(first_, code_->width());
  if (is_category()) return code_->is_one_hot ? static_cast<double>(std::ranges::find(own, 1.0) - own.begin()) : own[0];
  return own[0] == gap_mark || (code_->has_indicator && own.back() == 1) ? INFINITY : own[0];
}

double Feature::value(const Specimen& row) const { return is_category() || std::isinf(key(row)) ? NAN : key(row); }

std::string Feature::label(const Specimen& row) const {
  const double own = key(row);
  if (is_category() && own >= static_cast<double>(code_->labels.size())) return "(other)";
  if (is_category() && !code_->labels[static_cast<std::size_t>(own)].empty())
    return code_->labels[static_cast<std::size_t>(own)];
  if (is_category() || std::isinf(own)) return "(missing)";
  return is_date() ? date_text(own) : fmt::format("{:.7g}", own);
}

Levels Feature::levels(std::span<const Specimen* const> rows) const {
  std::map<double, Level> distinct;
  for (const Specimen* row : rows) distinct.try_emplace(key(*row), Level{row, 0}).first->second.share += row->weight;
  const auto gap = distinct.extract(INFINITY);
  Levels found;
  for (const auto& [own, level] : distinct) found.push_back(level);
  if (is_category()) {
    std::ranges::sort(found, {}, [&](const Level& level) { return std::pair(-level.share, key(*level.donor)); });
    found.resize(std::min(found.size(), most_categories));
  } else {
    found = quantiles_of(found);
  }
  if (gap) found.push_back(gap.mapped());
  double total = 0;
  for (const Level& level : found) total += level.share;
  for (Level& level : found) level.share /= total;
  return found;
}

std::size_t Feature::level_of(const Specimen& row, const Levels& levels) const {
  const double own = key(row);
  std::size_t nearest = levels.size();
  double least = INFINITY;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const double other = key(*levels[k].donor);
    if (other == own) return k;
    if (!is_category() && std::abs(other - own) < least) std::tie(nearest, least) = std::pair(k, std::abs(other - own));
  }
  return nearest;
}

void Feature::copy(const Specimen& donor, double* x) const {
  std::copy_n(donor.x.begin() + first_, code_->width(), x + first_);
}

bool Feature::can_be_unknown() const { return is_category() ? !code_->is_one_hot : code_->fill == gap_mark; }

void Feature::write_unknown(double* x) const {
  is_category() ? code_->write_category({}, x + first_) : code_->write_gap(x + first_);
}

}  // namespace mixden::detail

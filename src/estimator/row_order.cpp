#include "estimator/row_order.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"
#include "estimator/row_patterns.hpp"

namespace mixden::detail {
namespace {

ColumnCode learn_time(const EstimatorOptions& options, const Pass& pass) {
  ColumnCode code = Encoder::learn({.features = {options.time}}, pass).features[0];
  if (code.kind != ColumnCode::Kind::category) return code;
  // Labels that are all numbers, such as the months 01 to 12, are read as numbers.
  if (std::ranges::all_of(code.labels, [](const std::string& label) { return is_number(label); }) &&
      !code.labels.empty())
    return {.name = code.name, .fill = gap_mark};
  fail<DataError>("the times in \"{}\" must be dates or numbers, but it holds {}", printable(options.time),
                  code.describe(false));
}

}  // namespace

RowOrder::RowOrder(const EstimatorOptions& options, const Encoder& encoder, const Pass& pass)
    : key_(mix(options.seed, "places")),
      is_in_time_(options.validate_on_tail || !options.time.empty()),
      group_(options.group) {
  const RowPatterns patterns = find_patterns(encoder, pass);
  if (!options.time.empty()) {
    time_ = learn_time(options, pass);
  } else if (options.validate_on_tail && patterns.restarting_date) {
    time_ = *patterns.restarting_date;
    notes_.push_back(
        fmt::format("the rows are sorted by series, so the latest by \"{}\" are held out", printable(time_->name)));
  } else if (options.validate_on_tail && !patterns.series.empty() && group_.empty()) {
    series_ = patterns.series_starts;
    notes_.push_back(
        fmt::format("the rows are sorted by \"{}\", so the last of each are held out", printable(patterns.series)));
  }
  if (!is_in_time_ && !patterns.ordered_date.empty()) {
    notes_.push_back(fmt::format(
        "the rows follow \"{0}\"; to predict later times, say --time {0}, or the intervals may be too narrow",
        printable(patterns.ordered_date)));
  }
  if (!is_in_time_ && group_.empty() && !patterns.group.empty()) {
    notes_.push_back(
        fmt::format("the rows come in groups by \"{0}\"; to predict for new ones, say --group {0}, or the intervals "
                    "may be too narrow",
                    printable(patterns.group)));
  }
  // Copies of a row have the same group and the same time, so either keeps them together anyway.
  if (group_.empty() && !time_ && !patterns.copied_rows.empty()) copied_ = patterns.compared_columns;
  if (!is_in_time_ || (group_.empty() && copied_.empty())) return;
  std::size_t first = 0;
  pass([&](const Table& block) {
    const std::vector<double> own = own_places(block, first);
    const std::vector<std::uint64_t> units = units_of(block, first);
    for (std::size_t row = 0; row < block.rows(); ++row) {
      if (group_.empty() && !patterns.copied_rows.contains(units[row])) continue;
      double& latest = latest_.try_emplace(units[row], own[row]).first->second;
      latest = std::max(latest, own[row]);
    }
    first += block.rows();
  });
}

std::vector<std::uint64_t> RowOrder::units_of(const Table& block, std::size_t first) const {
  if (!copied_.empty()) return digests_of(block, copied_);
  std::vector<std::uint64_t> units(block.rows());
  if (!group_.empty()) units = digests_of(block, {group_});
  for (std::size_t row = 0; row < block.rows(); ++row) {
    if (group_.empty() || label_at(block.column(group_), row, {"NA"}).empty()) units[row] = first + row;
  }
  return units;
}

std::vector<double> RowOrder::own_places(const Table& block, std::size_t first) const {
  if (time_) return values_of(*time_, block);
  std::vector<double> result(block.rows());
  for (std::size_t row = 0; row < block.rows(); ++row) {
    result[row] = static_cast<double>(first + row);
    if (series_.empty()) continue;
    const auto end = std::ranges::upper_bound(series_, first + row);
    result[row] = (result[row] + 0.5 - static_cast<double>(end[-1])) / static_cast<double>(end[0] - end[-1]);
  }
  return result;
}

std::vector<double> RowOrder::places(const Table& block, std::size_t first) const {
  std::vector<double> result = own_places(block, first);
  if (is_in_time_ && latest_.empty()) return result;
  const std::vector<std::uint64_t> units = units_of(block, first);
  for (std::size_t row = 0; row < block.rows(); ++row) {
    if (!is_in_time_) {
      result[row] = unit_interval(mix(key_, units[row]));
    } else if (const auto found = latest_.find(units[row]); found != latest_.end()) {
      result[row] = found->second;
    }
  }
  return result;
}

double cut_for(const std::vector<double>& places, double share) {
  if (share == 0 || places.empty() || places.front() == places.back()) return INFINITY;
  const auto held =
      std::clamp<std::ptrdiff_t>(std::llround(share * static_cast<double>(places.size())), 1, std::ssize(places) - 1);
  const auto wanted = places.end() - held;
  const auto [first, end] = std::ranges::equal_range(places, *wanted);
  return first == places.begin() || (end != places.end() && end - wanted < wanted - first) ? *end : *first;
}

std::size_t count_distinct(std::vector<double> places) {
  std::ranges::sort(places);
  return std::unique(places.begin(), places.end()) - places.begin();
}

std::vector<Fold> folds_of(const std::vector<double>& places, std::size_t pieces, bool is_in_time,
                           std::size_t most_folds) {
  std::vector<double> sorted = places;
  std::ranges::sort(sorted);
  std::vector<double> cuts{INFINITY};
  // From the top down, each piece takes its share of what is left, and leaves a place for each that is to come.
  std::vector<double> distinct = sorted;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (std::size_t left = std::min(pieces, distinct.size()); left > 1; --left) {
    cuts.push_back(std::max(cut_for(sorted, 1 / static_cast<double>(left)), distinct[left - 1]));
    sorted.erase(std::ranges::lower_bound(sorted, cuts.back()), sorted.end());
  }
  if (cuts.size() > 1 && !is_in_time) cuts.push_back(-INFINITY);
  std::vector<Fold> folds(std::min(cuts.size() - 1, most_folds));
  for (std::size_t k = 0; k < folds.size(); ++k) {
    Fold& fold = folds[folds.size() - 1 - k];
    for (std::size_t row = 0; row < places.size(); ++row) {
      if (places[row] >= cuts[k + 1] && places[row] < cuts[k]) {
        fold.held.push_back(row);
      } else if (!is_in_time || places[row] < cuts[k]) {
        fold.kept.push_back(row);
      }
    }
  }
  return folds;
}

}  // namespace mixden::detail

#include "forecast/study.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/fail.hpp"
#include "data/cells.hpp"
#include "forecast/seasons.hpp"

namespace mixden::detail {
namespace {

double quantile_of(std::vector<double>& values, double level) {
  const auto place = values.begin() + std::lround(level * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

Encoder learn_columns(const ForecasterOptions& options, const Table& table) {
  const auto same_as = [&](const std::string& name) {
    return [&table, column = &table.column(name)](const std::string& other) { return &table.column(other) == column; };
  };
  // The target goes in as a feature that must be numbers, since it may be the only one.
  Encoder::Request request{.features = options.features,
                           .ignore = options.ignore,
                           .categorical = options.categorical,
                           .required = {options.target},
                           .not_missing = options.not_missing};
  for (const std::string& name : options.known) {
    if (!options.features.empty() && std::ranges::none_of(options.features, same_as(name)))
      request.features.push_back(name);
  }
  for (const std::string& name : {options.time, options.series}) {
    if (name.empty()) continue;
    request.ignore.push_back(name);
    std::erase_if(request.categorical, same_as(name));
  }
  Encoder encoder = Encoder::learn(request, [&](const auto& visit) { visit(table); });
  const auto target = std::ranges::find_if(encoder.features, same_as(options.target), &ColumnCode::name);
  encoder.targets = {*target};
  encoder.features.erase(target);
  for (const std::string& name : options.known) {
    if (std::ranges::any_of(encoder.features, same_as(name), &ColumnCode::name)) continue;
    const auto left = std::ranges::find_if(encoder.left_out, same_as(name), &Encoder::LeftOut::name);
    fail<DataError>("\"{}\" is known ahead, but is left out, as {}", printable(name),
                    left == encoder.left_out.end() ? "it is to be ignored" : left->reason + "; --features takes it in");
  }
  return encoder;
}

Covariate study_covariate(const ForecastDesign& design, const Table& table, const std::vector<Series>& all,
                          std::size_t column) {
  const ColumnCode& code = design.encoder.features[column];
  std::vector<double> values;
  Covariate facts{Covariate::Role::constant};
  for (const Series& series : all) {
    const std::size_t first = values.size();
    std::ranges::copy_if(series.columns[column], std::back_inserter(values), [](double x) { return !std::isnan(x); });
    if (std::adjacent_find(values.begin() + first, values.end(), std::not_equal_to()) != values.end())
      facts.role = Covariate::Role::past;
  }
  for (const std::string& name : design.options.known) {
    if (&table.column(name) == &table.column(code.name)) facts.role = Covariate::Role::known;
  }
  if (code.kind == ColumnCode::Kind::category || values.empty()) return facts;
  facts.centre = quantile_of(values, 0.5);
  // A flag that is rarely set has a spread only far out.
  for (const double tail : {0.1, 0.01, 0.0}) {
    const double spread = quantile_of(values, 1 - tail) / 2 - quantile_of(values, tail) / 2;
    if (spread == 0) continue;
    facts.scale = spread;
    break;
  }
  return facts;
}

void study_values(ForecastDesign& design, const std::vector<Series>& all) {
  design.is_whole = design.is_non_negative = true;
  std::vector<double> sizes;
  std::uint64_t hash = 0;
  Interval span{INFINITY, -INFINITY};
  for (const Series& series : all) {
    double sum = 0, count = 0;
    for (const double value : series.values) {
      if (std::isnan(value)) continue;
      design.is_whole &= value == std::floor(value);
      design.is_non_negative &= value >= 0;
      sum += std::abs(value);
      ++count;
    }
    if (sum > 0) sizes.push_back(sum / count);
    span = {std::min(span.low, series.times[0].local), std::max(span.high, series.times[series.values_end - 1].local)};
    const auto add = [&](std::span<const double> list) { hash = digest(list.data(), list.size_bytes(), hash); };
    add({&series.times[0].universal, 1});
    add(series.values);
    std::ranges::for_each(series.columns, add);
  }
  if (!sizes.empty()) design.typical_size = quantile_of(sizes, 0.5);
  design.digest = to_hex(hash);
  // A cycle that comes round only once would name the time, and the network would learn its values by heart.
  if (design.grid.unit == TimeGrid::Unit::number || design.options.season == 1) return;
  for (const double cycle : {1.0, 7.0, days_in_year}) {
    if (cycle > 1.5 * design.grid.days() && span.high - span.low > 1.9 * cycle) design.cycles.push_back(cycle);
  }
}

}  // namespace

void check_series_table(const ForecasterOptions& options, const Table& table) {
  std::vector<const Table::Column*> taken;
  std::vector<std::string> names = options.known;
  names.insert(names.end(), {options.target, options.time});
  if (!options.series.empty()) names.push_back(options.series);
  for (const std::string& name : names) {
    if (std::ranges::count(taken, &table.column(name)) > 0) {
      fail<DataError>("\"{}\" can be only one of the target, the time, the series and the columns that are known ahead",
                      printable(name));
    }
    taken.push_back(&table.column(name));
  }
  if (table.rows() == 0) fail<DataError>("{} has no rows", table.source());
}

std::vector<std::size_t> rows_to_last_values(const ForecasterOptions& options, const Table& table,
                                             const SeriesRows& order) {
  const Table target = without_marks(Table({table.column(options.target)}, table.origin()), options.missing);
  std::vector<std::size_t> kept;
  for (const std::vector<std::size_t>& rows : order.rows) {
    const auto last = std::find_if(rows.rbegin(), rows.rend(),
                                   [&](std::size_t row) { return !is_missing(target.columns()[0], row); });
    kept.insert(kept.end(), rows.begin(), last.base());
  }
  if (kept.empty()) fail<DataError>("{} has no rows with a value of \"{}\"", table.source(), printable(options.target));
  std::ranges::sort(kept);
  return kept;
}

TimeGrid find_grid(const Table& table, const TimeColumn& times, const SeriesRows& order) {
  std::vector<std::vector<Moment>> lists;
  for (const std::vector<std::size_t>& rows : order.rows) {
    if (rows.size() < 2) continue;
    std::vector<Moment>& list = lists.emplace_back(rows.size());
    std::ranges::transform(rows, list.begin(), [&](std::size_t row) { return times[row]; });
  }
  if (lists.empty()) fail<DataError>("no series of {} has two times, so the step is not known", table.source());
  return TimeGrid::find(lists, times.has_dates());
}

StudiedSeries study_series(const ForecasterOptions& options, const Table& table, const Notices& notices) {
  check_series_table(options, table);
  ForecastDesign design{options, learn_time_code(table, options.time)};
  const TimeColumn times(table, design.time);
  const SeriesRows order = SeriesRows::of(table, options.series, times);
  // Rows after a series' last value must not shape the design, the code of the times included, so start anew without.
  if (const std::vector<std::size_t> kept = rows_to_last_values(options, table, order); kept.size() < table.rows())
    return study_series(options, table.select(kept), notices);

  design.grid = find_grid(table, times, order);
  design.encoder = options.missing.empty() ? learn_columns(options, table)
                                           : learn_columns(options, without_marks(table, options.missing));
  Tally tally;
  std::vector<Series> series = read_series(design, table, times, order, tally);
  for (std::size_t k = 0; k < design.encoder.features.size(); ++k)
    design.covariates.push_back(study_covariate(design, table, series, k));
  study_values(design, series);
  find_seasons(design, series);

  if (notices.wants_progress()) notices.tell(Notice::Kind::info, design.describe_columns());
  notices.tell(Notice::Kind::note, design.encoder.describe_left_out());
  notices.tell(Notice::Kind::warning, design.encoder.notes());
  notices.tell(Notice::Kind::warning, order.warnings());
  notices.tell(Notice::Kind::note, absence_notes(design, series));
  return {std::move(design), std::move(series)};
}

}  // namespace mixden::detail

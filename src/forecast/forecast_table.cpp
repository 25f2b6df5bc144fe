#include "forecast/forecast_table.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "core/notices.hpp"

namespace mixden::detail {
namespace {

/// The step at which each series' forecast starts. Rows without a value at the end of a series are gaps up to the
/// latest value of any series, and the future after that. With known columns, the last `horizon` of those rows always
/// count as the future.
std::vector<int> origins_of(const ForecastDesign& design, const std::vector<Series>& all, int horizon) {
  double present = -INFINITY;
  for (const Series& series : all) {
    if (series.values_end > 0) present = std::max(present, series.times[series.values_end - 1].universal);
  }
  std::vector<int> origins;
  for (const Series& series : all) {
    const int latest = series.rows_end - (design.options.known.empty() ? 0 : horizon);
    int& origin = origins.emplace_back(series.values_end);
    while (origin < latest && series.times[origin].universal <= present) ++origin;
  }
  return origins;
}

void check_future(const ForecastDesign& design, const Table& table, const TimeColumn& times, const Window& window,
                  int horizon) {
  const Series& series = window.series();
  for (int step = window.origin(); step < window.origin() + horizon && !design.options.known.empty(); ++step) {
    if (series.has_row[step]) continue;
    fail<DataError>(
        "{}: {} has no row for {}. The model needs {} for each of the {} step(s) ahead; add those rows, with \"{}\" "
        "left empty",
        table.source(), series_phrase(series.name), times.text(series.times[step]), list_names(design.options.known),
        horizon, printable(design.options.target));
  }
}

std::vector<std::string> notes_on(const ForecastDesign& design, const std::vector<Window>& windows, const Tally& tally,
                                  int horizon) {
  std::vector<std::string> notes;
  const auto tell = [&](std::string_view text, const auto& holds) {
    const auto first = std::ranges::find_if(windows, holds);
    if (first == windows.end()) return;
    const auto others = std::ranges::count_if(windows, holds) - 1;
    notes.push_back(fmt::format("in {}{} {}", series_phrase(first->series().name),
                                others > 0 ? fmt::format(" and {} more,", others) : "", text));
  };
  const auto start = [](const Window& window) { return window.series().times[window.origin()].universal; };
  const double latest = start(*std::ranges::max_element(windows, {}, start));
  tell("there is no value yet, so the forecast is only that of a new series",
       [](const Window& window) { return window.series().values_end == 0; });
  tell("the rows end earlier than in others, and so the forecast starts earlier",
       [&](const Window& window) { return start(window) < latest - design.grid.days() * 0.99; });
  for (std::size_t k = 0; k < design.covariates.size(); ++k) {
    const ColumnCode& code = design.encoder.features[k];
    if (const Oddities& met = tally.at(code.name); met.unseen > 0) {
      notes.push_back(
          fmt::format("\"{}\" has a rare or new category in {} row(s), such as \"{}\"; it counts as unknown",
                      printable(code.name), met.unseen, printable(met.first_unseen)));
    }
    if (design.covariates[k].role != Covariate::Role::known) continue;
    tell(fmt::format("\"{}\" is empty at a step ahead; it counts as unknown", printable(code.name)),
         [&](const Window& window) {
           return std::ranges::any_of(std::span(window.series().columns[k]).subspan(window.origin(), horizon),
                                      [](double value) { return std::isnan(value); });
         });
  }
  return notes;
}

}  // namespace

ForecastTable::ForecastTable(const ForecasterOptions& options, const Table& table, const TimeColumn& times,
                             const std::vector<std::string>& names)
    : times_(times), has_series_(!options.series.empty()) {
  if (has_series_) {
    const std::string& format = table.column(options.series).arrow_format;
    blank_.columns.push_back({.name = options.series, .arrow_format = format.empty() ? "u" : format});
  }
  blank_.columns.push_back({.name = options.time, .arrow_format = times.arrow_format()});
  for (const std::string& name : names) {
    if (std::ranges::count(blank_.columns, name, &Predictions::Column::name) > 0)
      fail<DataError>("the result would have two columns named \"{}\"", printable(name));
    blank_.columns.push_back({name});
  }
  table_ = blank_;
}

void ForecastTable::add(const Series& series, int step, const std::vector<double>& numbers) {
  auto column = table_.columns.begin();
  if (has_series_) column++->texts.push_back(series.name);
  const std::optional<double> time = times_.number(series.times[step]);
  time ? column->numbers.push_back(*time) : column->texts.push_back(times_.text(series.times[step]));
  for (const double number : numbers) (++column)->numbers.push_back(number);
  ++table_.rows;
}

Predictions ForecastTable::take() { return std::exchange(table_, blank_); }

std::vector<std::string> summary_names(const std::string& target, const std::vector<double>& levels) {
  std::vector<std::string> names{target + "_mean", target + "_stddev"};
  for (const double level : levels) names.push_back(fmt::format("{}_q{}", target, level));
  return names;
}

std::vector<double> summary_numbers(const MeanAndQuantiles& summary) {
  std::vector<double> numbers{summary.mean, summary.stddev};
  numbers.insert(numbers.end(), summary.quantiles.begin(), summary.quantiles.end());
  return numbers;
}

void forecast_table(const ForecastDesign& design, const Model& model, const Table& table,
                    const ForecastOptions& options, const TakePredictions& take) {
  const int horizon = options.horizon != 0 ? options.horizon : design.options.horizon;
  require(horizon <= design.options.horizon, "horizon", horizon,
          fmt::format("at most the {} that the model was fitted for", design.options.horizon));
  if (table.rows() == 0) fail<DataError>("{} has no rows", table.source());
  const TimeColumn times(table, design.time);
  Tally tally;
  const SeriesRows order = SeriesRows::of(table, design.options.series, times);
  const Notices notices(options.notify, false);
  notices.tell(Notice::Kind::warning, order.warnings());
  const std::vector<Series> all = read_series(design, table, times, order, tally);
  notices.tell(Notice::Kind::note, absence_notes(design, all));
  const std::vector<int> origins = origins_of(design, all, horizon);
  std::vector<Window> windows;
  for (std::size_t k = 0; k < all.size(); ++k) {
    windows.emplace_back(design, all[k], Support::of(design, all[k], origins[k]), 0, origins[k]);
    check_future(design, table, times, windows[k], horizon);
  }
  notices.tell(Notice::Kind::note, notes_on(design, windows, tally, horizon));

  const std::string& target = design.options.target;
  std::vector<std::string> names = summary_names(target, options.quantiles);
  std::vector<double> levels = options.quantiles;
  for (const double level : options.intervals) {
    names.insert(names.end(), {fmt::format("{}_low{}", target, level), fmt::format("{}_high{}", target, level)});
    levels.insert(levels.end(), {0.5 - level / 2, 0.5 + level / 2});
  }
  ForecastTable result(design.options, table, times,
                       options.paths > 0 ? std::vector<std::string>{"path", target} : names);
  look_ahead(design, model, windows, horizon, [&](const std::vector<Outlook>& outlooks) {
    for (const Outlook& outlook : outlooks) {
      const Series& series = outlook.window().series();
      const int origin = outlook.window().origin();
      for (int number = 0; number < options.paths; ++number) {
        std::vector<double> path = outlook.path(options.seed, number);
        if (options.total) path = {std::reduce(path.begin(), path.end())};
        for (int step = origin; const double value : path) result.add(series, step++, {1.0 * number, value});
      }
      if (options.paths > 0) {
        take(result.take());
      } else if (options.total) {
        result.add(series, origin, summary_numbers(outlook.total(options.seed, levels)));
      } else {
        for (int step = 0; step < horizon; ++step)
          result.add(series, origin + step, summary_numbers(outlook.at(step, levels)));
      }
    }
    if (options.paths == 0) take(result.take());
  });
}

}  // namespace mixden::detail

#include "mixden/backtest.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "forecast/backtest_report.hpp"
#include "forecast/fitting.hpp"
#include "forecast/forecast_table.hpp"
#include "forecast/seasonal_naive.hpp"
#include "forecast/study.hpp"
#include "mixden/report.hpp"

namespace mixden {

using namespace detail;

namespace {

class ScoreSums {
 public:
  void add(double value, const std::vector<double>& quantiles, double usual_change) {
    for (std::size_t k = 0; k < deciles.size(); ++k)
      loss_ += 2 * (deciles[k] - (value < quantiles[k] ? 1 : 0)) * (value - quantiles[k]);
    size_ += std::abs(value) * static_cast<double>(deciles.size());
    inside_ += quantiles.front() <= value && value <= quantiles.back() ? 1 : 0;
    ++count_;
    if (std::isnan(usual_change)) return;
    scaled_ += std::abs(value - quantiles[deciles.size() / 2]) / usual_change;
    ++scaled_count_;
  }

  std::size_t count() const { return static_cast<std::size_t>(count_); }
  ForecastScores scores() const { return {size_ > 0 ? loss_ / size_ : NAN, scaled_ / scaled_count_, inside_ / count_}; }

 private:
  double loss_ = 0, size_ = 0, inside_ = 0, count_ = 0, scaled_ = 0, scaled_count_ = 0;
};

struct ComparisonSums {
  ScoreSums model;
  ScoreSums naive;

  void add(double value, const std::vector<double>& ours, const std::vector<double>& theirs, double usual_change) {
    model.add(value, ours, usual_change);
    naive.add(value, theirs, usual_change);
  }
  ForecastComparison result() const { return {model.count(), model.scores(), naive.scores()}; }
};

/// The point in time between a window and its past.
struct Cut {
  Moment last_seen;
  /// Almost half a step after `last_seen`, so that series whose times differ a little are cut alike.
  double instant;
};

std::vector<Cut> cuts_of(const ForecasterOptions& options, int wanted, const Table& table, const TimeColumn& times,
                         const SeriesRows& order) {
  const std::vector<std::size_t> rows = rows_to_last_values(options, table, order);
  const auto [first, last] = std::ranges::minmax(rows, {}, [&](std::size_t row) { return times[row].universal; });
  const TimeGrid grid = find_grid(table, times, order);
  const std::int64_t steps = std::llround((times[last].universal - times[first].universal) / grid.days()) + 1;
  const std::int64_t count = wanted != 0 ? wanted : std::clamp<std::int64_t>(steps / 3 / options.horizon, 1, 3);
  if (steps - count * options.horizon < 2) {
    fail<DataError>("{} spans {} steps, too few for {} window(s) of {} and a past to learn from", table.source(), steps,
                    count, options.horizon);
  }
  int day = 0;
  if (grid.unit == TimeGrid::Unit::month) {
    const Day end = Day::at(times[last].local);
    day = end.day == end.days_in_month ? 31 : end.day;
  }
  std::vector<Cut> cuts;
  for (std::int64_t back = count; back > 0; --back) {
    const Moment moment = grid.after(times[last], -back * options.horizon, day);
    cuts.push_back({moment, moment.universal + 0.49 * grid.days()});
  }
  return cuts;
}

/// A window for each series that has a value before the cut, and one in the horizon after it.
std::vector<Window> windows_at(const ForecastDesign& design, const std::vector<Series>& all, const Cut& cut) {
  const auto has_value = [](std::span<const double> values) {
    return std::ranges::any_of(values, [](double value) { return !std::isnan(value); });
  };
  std::vector<Window> windows;
  for (const Series& series : all) {
    const auto origin = static_cast<int>(std::ranges::upper_bound(series.times, cut.instant, {}, &Moment::universal) -
                                         series.times.begin());
    const std::span values(series.values);
    if (origin < series.values_end && has_value(values.first(origin)) &&
        has_value(values.subspan(origin, design.options.horizon))) {
      windows.emplace_back(design, series, Support::of(design, series, origin), 0, origin);
    }
  }
  return windows;
}

}  // namespace

Backtest backtest(const ForecasterOptions& forecaster, const Table& table, const BacktestOptions& options) {
  validate(forecaster);
  require(options.windows >= 0, "windows", options.windows, "positive");
  check_series_table(forecaster, table);
  const TimeColumn times(table, learn_time_code(table, forecaster.time));
  const SeriesRows order = SeriesRows::of(table, forecaster.series, times);
  const std::vector<Cut> cuts = cuts_of(forecaster, options.windows, table, times, order);
  std::vector<std::size_t> past;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (times[row].universal <= cuts[0].instant) past.push_back(row);
  }
  std::vector<std::string> names = summary_names(forecaster.target, deciles);
  names.insert(names.begin(), {"window", "step", forecaster.target});
  // If the user has a column called "window" or "step", the backtest's own gets a prefix.
  for (const int k : {0, 1}) {
    if (names[k] == forecaster.time || names[k] == forecaster.series || names[k] == forecaster.target)
      names[k].insert(0, "backtest_");
  }
  ForecastTable forecasts(forecaster, table, times, names);
  const Model model =
      fit_forecaster(forecaster, table.select(past),
                     {.progress = options.progress, .threads = options.threads, .notify = options.notify});
  const ForecastDesign design = ForecastDesign::of(model).value();
  Tally tally;
  const std::vector<Series> all = read_series(design, table, times, order, tally);

  Backtest result;
  const int horizon = forecaster.horizon;
  ComparisonSums overall, totals;
  std::vector<ComparisonSums> steps(horizon);
  FanCharts charts(all, times, horizon);
  for (const Cut& cut : cuts) {
    result.origins.push_back(times.text(cut.last_seen));
    look_ahead(design, model, windows_at(design, all, cut), horizon, [&](const std::vector<Outlook>& outlooks) {
      for (const Outlook& outlook : outlooks) {
        const Window& window = outlook.window();
        const SeasonalNaive naive(window, design.season);
        const std::span values = std::span(window.series().values).subspan(window.origin(), horizon);
        std::vector<std::vector<double>> fan;
        for (int step = 0; step < horizon; ++step) {
          const MeanAndQuantiles ours = outlook.at(step, deciles);
          std::vector<double> numbers = summary_numbers(ours);
          numbers.insert(numbers.begin(), {static_cast<double>(result.origins.size()), step + 1.0, values[step]});
          forecasts.add(window.series(), window.origin() + step, numbers);
          fan.push_back(ours.quantiles);
          if (std::isnan(values[step])) continue;
          const std::vector<double> theirs = naive.quantiles(step, deciles);
          for (ComparisonSums* sums : {&overall, &steps[step]})
            sums->add(values[step], ours.quantiles, theirs, naive.usual_change());
        }
        charts.add(window, std::move(fan));
        if (const double sum = std::reduce(values.begin(), values.end()); !std::isnan(sum)) {
          totals.add(sum, outlook.total(forecaster.seed, deciles).quantiles, naive.total_quantiles(horizon, deciles),
                     horizon * naive.usual_change());
        }
      }
    });
  }
  result.series = charts.series();
  if (result.series == 0) fail<DataError>("no series of {} has values before and in a window", table.source());
  if (result.series < all.size()) {
    Notices(options.notify, options.progress)
        .tell(Notice::Kind::note,
              {fmt::format("{} of {} series are not scored, as they lack values in the last {} steps or before them",
                           all.size() - result.series, all.size(), cuts.size() * horizon)});
  }
  result.overall = overall.result();
  result.totals = totals.result();
  for (const ComparisonSums& sums : steps) result.steps.push_back(sums.result());
  result.forecasts = forecasts.take();
  result.html = backtest_page(options.title.empty() ? fmt::format("Backtest of {}", forecaster.target) : options.title,
                              design, result, charts);
  return result;
}

void Backtest::save(const std::filesystem::path& path) const { EvaluationReport{{}, html}.save(path); }

}  // namespace mixden

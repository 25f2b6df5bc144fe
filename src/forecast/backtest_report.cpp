#include "forecast/backtest_report.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "evaluation/report/markup.hpp"

namespace mixden {

using namespace detail;

namespace {

std::string fixed(double value, int digits) { return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, digits); }
std::string percent(double share) { return std::isnan(share) ? "-" : fmt::format("{:.1f}%", 100 * share); }

TextTable scores_of(const Backtest& result, bool with_steps) {
  TextTable lines{{"", "values", "WQL", "naive", "MASE", "naive", "80% covers", "naive"}};
  const auto add = [&](const std::string& label, const ForecastComparison& each) {
    const auto& [count, model, naive] = each;
    lines.push_back({label, std::to_string(count), fixed(model.wql, 4), fixed(naive.wql, 4), fixed(model.mase, 3),
                     fixed(naive.mase, 3), percent(model.coverage), percent(naive.coverage)});
  };
  for (std::size_t k = 0; with_steps && k < result.steps.size(); ++k)
    add(fmt::format("step {}", k + 1), result.steps[k]);
  add("all steps", result.overall);
  add("totals", result.totals);
  return lines;
}

std::string scope_of(const Backtest& result) {
  return fmt::format("{} series, in {} window(s) of {} step(s); the model saw nothing after {}.", result.series,
                     result.origins.size(), result.steps.size(), result.origins.at(0));
}

std::string verdict_of(const ForecastComparison& overall) {
  const double ratio = overall.model.wql / overall.naive.wql;
  if (!(ratio < 0.99)) return "The model is no better than repeating the last season.";
  return fmt::format("Its quantile loss is {:.0f}% below that of repeating the last season.", 100 * (1 - ratio));
}

Plot by_step(const Backtest& result, const std::string& label, double ForecastScores::* score, double goal = NAN) {
  std::vector<double> x, ours, theirs;
  double most = std::isnan(goal) ? 0 : 1 / 1.15;
  for (const ForecastComparison& step : result.steps) {
    x.push_back(static_cast<double>(x.size() + 1));
    most = std::fmax(most, std::fmax(ours.emplace_back(step.model.*score), theirs.emplace_back(step.naive.*score)));
  }
  const Interval steps{0.5, x.back() + 0.5};
  Plot plot({"steps ahead", steps, true}, {label, {0, most > 0 ? 1.15 * most : 1}});
  plot.line({steps.low, steps.high}, {goal, goal}, colours::guide, true);
  for (const auto& [values, name, colour] :
       {std::tuple{&ours, "model", colours::model}, {&theirs, "seasonal naive", colours::guide}}) {
    plot.line(x, *values, colour);
    if (x.size() <= 24) plot.dots(x, *values, colour);
    plot.legend(name, colour);
  }
  return plot;
}

Json json_of(const ForecastComparison& comparison) {
  const auto scores = [](const ForecastScores& each) {
    return Json{{"wql", each.wql}, {"mase", each.mase}, {"coverage", each.coverage}};
  };
  Json json = scores(comparison.model);
  json.update({{"values", comparison.values}, {"naive", scores(comparison.naive)}});
  return json;
}

}  // namespace

void FanCharts::add(const Window& window, std::vector<std::vector<double>> fan) {
  fans_[&window.series() - all_.data()][window.origin()] = std::move(fan);
}

std::string FanCharts::chart(const ForecasterOptions& options, std::size_t index, std::string_view why) const {
  const Series& series = all_[index];
  const Fans& fans = fans_.at(index);
  const int first = std::max(0, fans.begin()->first - std::max(2 * horizon_, 24));
  const int end = fans.rbegin()->first + horizon_;
  std::vector<double> x(end - first);
  std::iota(x.begin(), x.end(), first);
  const std::vector values(series.values.begin() + first, series.values.begin() + end);
  Interval range{INFINITY, -INFINITY};
  const auto hold = [&](double value) { range = {std::fmin(range.low, value), std::fmax(range.high, value)}; };
  std::ranges::for_each(values, hold);
  for (const auto& [origin, fan] : fans) {
    for (const std::vector<double>& quantiles : fan) std::ranges::for_each(quantiles, hold);
  }
  const double margin = range.high > range.low ? 0.05 * (range.high - range.low) : 1;
  Axis time{options.time, {first - 0.5, end - 0.5}};
  for (const double share : {0.15, 0.5, 0.85}) {
    const double step = std::round(std::lerp(first, end - 1, share));
    time.marks.push_back({step, times_.text(series.times[static_cast<int>(step)]).substr(0, 16)});
  }
  Plot plot(time, {options.target, {range.low - margin, range.high + margin}}, 520, 260);
  for (const auto& [origin, fan] : fans) {
    // Each fan reaches half a step further on both sides, so that a lone step shows too.
    std::vector<double> at, median;
    std::vector<Interval> outer, inner;
    for (int k = -1; k <= horizon_; ++k) {
      const std::vector<double>& quantiles = fan[std::clamp(k, 0, horizon_ - 1)];
      at.push_back(origin + std::clamp<double>(k, -0.4, horizon_ - 0.6));
      outer.push_back({quantiles[0], quantiles[8]});
      inner.push_back({quantiles[2], quantiles[6]});
      median.push_back(quantiles[4]);
    }
    plot.band(at, outer, colours::outer);
    plot.band(at, inner, colours::inner);
    plot.line(at, median, colours::model);
    plot.line({origin - 0.5, origin - 0.5}, {range.low - margin, range.high + margin}, colours::guide, true);
  }
  plot.line(x, values, colours::data);
  if (x.size() <= 80) plot.dots(x, values, colours::data);
  return figure(series.name.empty() ? options.target : shortened(series.name, 60), plot, why);
}

std::string FanCharts::html(const ForecasterOptions& options) const {
  std::vector<std::pair<double, std::size_t>> sizes, misses;
  for (const auto& [index, fans] : fans_) {
    double size = 0, miss = 0;
    for (const auto& [origin, fan] : fans) {
      for (int k = 0; k < horizon_; ++k) {
        size += std::abs(fan[k][4]);
        const double value = all_[index].values[origin + k];
        miss += std::fmax(0, std::fmax(fan[k].front() - value, value - fan[k].back()));
      }
    }
    sizes.emplace_back(-size, index);
    misses.emplace_back(-miss, index);
  }
  std::ranges::sort(sizes);
  std::ranges::sort(misses);
  std::vector<std::size_t> shown;
  std::string figures;
  const auto show = [&](std::size_t index, const std::string& why) {
    if (std::ranges::count(shown, index) > 0) return;
    shown.push_back(index);
    figures += chart(options, index, sizes.size() > 1 ? why : "");
  };
  constexpr std::size_t across = 8;
  for (std::size_t k = 0; k < across; ++k) {
    const std::size_t rank = k * sizes.size() / across;
    show(sizes[rank].second, fmt::format("Number {} of {} by size.", rank + 1, sizes.size()));
  }
  for (std::size_t k = 0; k < misses.size() && shown.size() < across + 4; ++k)
    show(misses[k].second, fmt::format("Number {} by how far its values lay outside the intervals.", k + 1));
  return grid(figures);
}

std::string detail::backtest_page(const std::string& title, const ForecastDesign& design, const Backtest& result,
                                  const FanCharts& charts) {
  std::string html = page_start(title) + paragraph(scope_of(result) + " " + verdict_of(result.overall));
  html += table(scores_of(result, false));
  html += paragraph(
      "WQL is the weighted quantile loss at the deciles, and MASE the median's error in units of a series' usual "
      "change across a season; lower is better. \"Naive\" repeats the last season. Totals are each series' sums over a "
      "window. An interval of small counts includes its ends, and so covers more than its level.",
      "hint");
  html += "<h2>By step</h2>\n" +
          grid(figure("Weighted quantile loss", by_step(result, "WQL", &ForecastScores::wql),
                      "The model should lie below the naive forecast at every step.") +
               figure("Coverage of the 80% interval", by_step(result, "share", &ForecastScores::coverage, 0.8),
                      "Below the dashed line the intervals are too narrow, and above it too wide."));
  html +=
      "<h2>Forecasts</h2>\n" +
      paragraph(
          "Orange is what happened. Each forecast starts at a dashed line, and shows its median with the 40% and 80% "
          "intervals.",
          "hint") +
      charts.html(design.options);
  html += "<h2>The model</h2>\n";
  for (const std::string& line : design.describe_columns()) html += paragraph(line, "hint");
  return html + "<h2>All scores</h2>\n" + table(scores_of(result, true)) + "</html>\n";
}

std::string to_string(const Backtest& backtest) {
  return fmt::format("{}\n\n{}\n{}\n", scope_of(backtest), aligned(scores_of(backtest, true)),
                     verdict_of(backtest.overall));
}

std::string to_json(const Backtest& backtest) {
  Json json = json_of(backtest.overall);
  json.update({{"series", backtest.series}, {"origins", backtest.origins}, {"totals", json_of(backtest.totals)}});
  for (int step = 1; const ForecastComparison& each : backtest.steps)
    json["steps"].emplace_back(json_of(each))["step"] = step++;
  return dump_json(json);
}

}  // namespace mixden

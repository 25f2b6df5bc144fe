#include "evaluation/report/score_plots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <numeric>

namespace mixden::detail {
namespace {

/// Where the share of the rows lies 19 times in 20, if each counts with this probability.
Interval chance_range(const Pit& pit, double probability) {
  const double rows = std::round(pit.effective_rows);
  if (probability <= 0 || probability >= 1) return {probability, probability};
  const boost::math::binomial count(rows, probability);
  return {quantile(count, 0.025) / rows, quantile(count, 0.975) / rows};
}

/// The means of runs of epochs, so that a line has at most a few hundred points.
void add_curve(Plot& plot, const std::vector<double>& losses, std::string_view name, std::string_view colour) {
  const std::size_t run = losses.size() / 300 + 1;
  std::vector<double> x;
  std::vector<double> y;
  for (std::size_t first = 0; first < losses.size(); first += run) {
    const std::span part = std::span(losses).subspan(first, std::min(run, losses.size() - first));
    x.push_back(static_cast<double>(first) + static_cast<double>(part.size() + 1) / 2);
    y.push_back(std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(part.size()));
  }
  if (x.empty()) return;
  x.size() == 1 ? plot.dots(x, y, colour) : plot.line(x, y, colour);
  plot.legend(name, colour);
}

/// The points, bands and range of a plot of the tenths.
struct Tenths {
  explicit Tenths(const TargetScores& scores) {
    for (const Tenth& tenth : scores.tenths) {
      predicted.push_back(tenth.predicted);
      observed.push_back(tenth.observed);
      chance.push_back({tenth.predicted - 2 * tenth.error, tenth.predicted + 2 * tenth.error});
      range = {std::min({range.low, tenth.observed, chance.back().low}),
               std::max({range.high, tenth.observed, chance.back().high})};
    }
  }

  std::vector<double> predicted;
  std::vector<double> observed;
  std::vector<Interval> chance;
  Interval range{INFINITY, -INFINITY};
};

}  // namespace

Plot pit_plot(const Pit& pit, std::size_t count, const std::string& label) {
  const auto rows = static_cast<double>(count);
  const int bins = rows < 400 ? 10 : 20;
  std::vector<double> heights(bins);
  const std::vector<double>& counts = pit.histogram;
  for (std::size_t k = 0; k < counts.size(); ++k) heights[k * bins / counts.size()] += counts[k] / rows * bins;
  const Interval chance = chance_range(pit, 1.0 / bins);

  Plot plot({label, {0, 1}},
            {"relative frequency", {0, 1.1 * std::max({1.3, std::ranges::max(heights), chance.high * bins})}});
  plot.box({0, 1}, {chance.low * bins, chance.high * bins}, colours::band);
  for (int k = 0; k < bins; ++k) plot.box({(k + 0.15) / bins, (k + 0.85) / bins}, {0, heights[k]}, colours::model);
  plot.line({0, 1}, {1, 1}, colours::guide, true);
  plot.legend("observed", colours::model);
  plot.legend("what chance allows", colours::band);
  return plot;
}

Plot coverage_plot(const TargetScores& scores) {
  const auto rows = static_cast<double>(scores.rows);
  const std::vector<double>& counts = scores.pit.histogram;
  const std::size_t steps = counts.size() / 2;
  Plot plot({"predicted probability of a central interval", {0, 1.01}}, {"share of the values inside", {0, 1.01}});
  std::vector<double> levels{0};
  std::vector<double> shares{0};
  std::vector<Interval> chance{{0, 0}};
  for (std::size_t k = 0; k < steps; ++k) {
    // A central interval grows from the middle of the PIT.
    const double more = counts[steps - 1 - k] + counts[steps + k];
    levels.push_back(static_cast<double>(k + 1) / static_cast<double>(steps));
    chance.push_back(chance_range(scores.pit, levels.back()));
    shares.push_back(shares.back() + more / rows);
  }
  plot.band(levels, chance, colours::band);
  plot.line({0, 1}, {0, 1}, colours::guide, true);
  plot.line(levels, shares, colours::model);
  std::vector<double> coverages(scores.intervals.size());
  std::ranges::transform(scores.intervals, coverages.begin(), &IntervalScore::coverage);
  plot.dots(scores.expected_coverages, coverages, colours::data);
  plot.legend("observed", colours::model);
  if (!coverages.empty()) plot.legend("the table's intervals", colours::data);
  plot.legend("what chance allows", colours::band);
  return plot;
}

Plot tenths_plot(const TargetScores& scores) {
  const Tenths tenths(scores);
  std::vector<double> places(scores.tenths.size());
  std::iota(places.begin(), places.end(), 1);
  const double margin = (tenths.range.high - tenths.range.low) / 20;
  Plot plot({"tenth, by the predicted mean", {0.5, places.back() + 0.5}, true},
            {fmt::format("mean of {}", scores.name), {tenths.range.low - margin, tenths.range.high + margin}});
  for (std::size_t k = 0; k < places.size(); ++k)
    plot.box({places[k] - 0.3, places[k] + 0.3}, tenths.chance[k], colours::band);
  plot.line(places, tenths.predicted, colours::model);
  plot.dots(places, tenths.observed, colours::data);
  plot.legend("predicted", colours::model);
  plot.legend("observed", colours::data);
  plot.legend("what chance allows", colours::band);
  return plot;
}

Plot reliability_plot(const TargetScores& scores) {
  const Tenths tenths(scores);
  const Interval range{-0.02 * tenths.range.high, std::min(1.02, 1.05 * tenths.range.high)};
  const bool are_two = scores.classes.size() == 2;
  Plot plot({are_two ? fmt::format("predicted probability of \"{}\"", scores.classes[1])
                     : "predicted probability of the likeliest class",
             range},
            {"how often it occurred", range});
  plot.band(tenths.predicted, tenths.chance, colours::band);
  plot.line({0, 1}, {0, 1}, colours::guide, true);
  plot.line(tenths.predicted, tenths.observed, colours::data);
  plot.dots(tenths.predicted, tenths.observed, colours::data);
  plot.legend("observed, by tenth", colours::data);
  plot.legend("what chance allows", colours::band);
  return plot;
}

Plot components_plot(const Findings& findings) {
  const auto& members = findings.components();
  const auto rows = static_cast<double>(findings.rows_seen());
  const auto count = static_cast<double>(members[0].size());
  double most = 0;
  for (const auto& member : members) {
    for (const auto& [weight, times_heaviest] : member) most = std::max({most, weight / rows, times_heaviest / rows});
  }
  const bool several = members.size() > 1;
  Plot plot({several ? "components of each member" : "component",
             {0.5, 0.5 + (several ? static_cast<double>(members.size()) : count)},
             true},
            {"share", {0, 1.05 * most}});
  const double width = several ? 0.85 / count : 1;
  for (std::size_t m = 0; m < members.size(); ++m) {
    double middle = static_cast<double>(m) + (several ? 0.575 + width / 2 : 1);
    for (const auto& [weight, times_heaviest] : members[m]) {
      plot.box({middle - 0.4 * width, middle}, {0, weight / rows}, colours::model);
      plot.box({middle, middle + 0.4 * width}, {0, times_heaviest / rows}, "#92c5de");
      middle += width;
    }
  }
  plot.legend("mean weight", colours::model);
  plot.legend("rows where it is the heaviest", "#92c5de");
  return plot;
}

Plot training_plot(const std::vector<double>& training, const std::vector<double>& validation) {
  // The first epochs are far worse than the rest, and would flatten it.
  Interval range{INFINITY, -INFINITY};
  for (const std::vector<double>* losses : {&training, &validation}) {
    for (std::size_t epoch = losses->size() / 50; epoch < losses->size(); ++epoch) {
      if (std::isfinite((*losses)[epoch]))
        range = {std::min(range.low, (*losses)[epoch]), std::max(range.high, (*losses)[epoch])};
    }
  }
  const double margin = (range.high - range.low) / 15;
  Plot plot({"epoch", {0, static_cast<double>(training.size() + 1)}, true},
            {"loss", {range.low - margin, range.high + margin}});
  add_curve(plot, training, "training", colours::model);
  add_curve(plot, validation, "validation", colours::data);
  return plot;
}

}  // namespace mixden::detail

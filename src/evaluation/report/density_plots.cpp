#include "evaluation/report/density_plots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/hash.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {
namespace {

constexpr double pi = std::numbers::pi;

/// The positions of the finite values, from the least to the greatest.
std::vector<std::size_t> order_of(const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t k) { return !std::isfinite(values[k]); });
  std::ranges::sort(order, {}, [&](std::size_t k) { return std::pair(values[k], k); });
  return order;
}

/// A range for an axis. It holds all values, unless a few lie so far out that the rest would be a sliver.
Interval extent_of(const std::vector<double>& values, double margin) {
  const std::vector<std::size_t> order = order_of(values);
  if (order.empty()) return {0, 1};
  const std::size_t few = order.size() / 100;
  const Interval most{values[order[few]], values[order[order.size() - 1 - few]]};
  const double reach = most.high > most.low ? (most.high - most.low) / 2 : INFINITY;
  const double low = std::max(values[order.front()], most.low - reach);
  const double high = std::min(values[order.back()], most.high + reach);
  const double space = high > low ? margin * (high - low) : std::max(0.5, std::abs(low) / 100);
  return {low - space, high + space};
}

/// An axis for the values. One with a logarithmic scale holds them all, and a straight one has their `extent_of`.
Axis axis_of(const std::string& label, const std::vector<double>& values, double margin) {
  const double knee = knee_for(values);
  if (knee == 0) return {label, extent_of(values, margin)};
  const std::vector<std::size_t> order = order_of(values);
  Axis axis{label, {values[order.front()], values[order.back()]}, false, knee};
  axis.range = {axis.value_at(-margin), axis.value_at(1 + margin)};
  return axis;
}

}  // namespace

DensityPlots::DensityPlots(const Findings& findings, int target, std::string name)
    : target_(target),
      name_(std::move(name)),
      law_(*findings.targets()[target].law),
      kind_(findings.targets()[target].kind),
      is_whole_(law_.measure() == Measure::masses),
      rows_(findings.rows_with(target)),
      quantiles_(3, std::vector<double>(rows_.size())) {
  for (const Findings::Row* row : rows_)
    observed_.push_back(kind_ == ValueKind::angle ? std::remainder(row->targets[target], 2 * pi)
                                                  : row->targets[target]);
  run_jobs(rows_.size(), 0, [&](std::size_t row) {
    for (int k = 0; k < 3; ++k) quantiles_[k][row] = law_.quantile(parameters(row), level_of(0.1 + 0.4 * k));
  });
  for (const Findings::Row* row : rows_) means_.push_back(row->means[target]);
  if (kind_ != ValueKind::number || order_of(means_).size() < means_.size()) means_.clear();
  // The axis also holds the predicted medians, so that a model that is far off shows as such.
  std::vector<double> shown = observed_;
  shown.insert(shown.end(), quantiles_[1].begin(), quantiles_[1].end());
  Axis axis = axis_of(name_, shown, 0.05);
  if (kind_ != ValueKind::number || axis.knee == 0 || (is_whole_ && axis.range.high < 40)) {
    cells_ = cells_over(extent_of(shown, 0.05), 130);
    return;
  }
  if (is_whole_) axis.range.low = std::min(axis.range.low, std::round(axis.range.low) - 0.5);
  cells_ = {axis, 130};
}

DensityPlots::Cells DensityPlots::cells_over(Interval range, int most) const {
  if (kind_ == ValueKind::angle) return {{name_, {-pi, pi}}, most};
  if (!is_whole_) return {{name_, range}, most};
  const double first = std::max(std::round(range.low), law_.support(parameters(0)).low);
  const double values = std::max(1.0, std::round(range.high) - first + 1);
  const double step = std::ceil(values / most);
  const double count = std::ceil(values / step);
  return {{name_, {first - 0.5, first - 0.5 + count * step}, true}, static_cast<int>(count)};
}

std::vector<Atom> DensityPlots::masses(const double* p) const {
  return law_.measure() == Measure::mixed ? atoms_of(law_, p) : std::vector<Atom>();
}

// The cells' probabilities come from the cdf, so that no narrow peak falls between two points.
std::vector<double> DensityPlots::probabilities(const double* p, const Cells& cells, bool with_masses) const {
  std::vector<double> result(cells.count);
  if (kind_ == ValueKind::angle) {
    for (int k = 0; k < cells.count; ++k) {
      const double middle = std::midpoint(cells.edge(k), cells.edge(k + 1));
      result[k] = std::exp(law_.log_prob(p, middle, Law::Part::wrapped)) * 2 * pi / cells.count;
    }
    return result;
  }
  const std::vector<Atom> left_out = with_masses ? std::vector<Atom>() : masses(p);
  const auto less_than = [&](double x) { return std::exp(law_.log_tail(p, x, Tail::below)); };
  const auto cdf = [&](int k) {
    const double x = cells.edge(k);
    // A bent scale cuts through the stretch that stands for a whole number.
    if (is_whole_ && cells.axis.knee > 0)
      return std::lerp(less_than(std::round(x)), less_than(std::round(x) + 1), x + 0.5 - std::round(x));
    double share = less_than(x);
    for (const Atom& atom : left_out) share -= atom.value < x ? std::exp(atom.log_mass) : 0;
    return share;
  };
  double below = cdf(0);
  for (int k = 0; k < cells.count; ++k) {
    const double next = cdf(k + 1);
    result[k] = std::max(0.0, next - std::exchange(below, next));
  }
  return result;
}

std::vector<double> DensityPlots::feature_values(int feature) const {
  std::vector<double> values(rows_.size());
  std::ranges::transform(rows_, values.begin(), [&](const Findings::Row* row) { return row->features[feature]; });
  return values;
}

Plot DensityPlots::draw(const Axis& axis, const std::vector<double>& places,
                        std::vector<std::vector<double>> columns) const {
  // Cells with a point mass do not set the darkest shade, or the density would be too pale to see.
  std::vector<bool> sets_peak(cells_.count, true);
  for (const Atom& atom : masses(parameters(0))) {
    for (int k = 0; k < cells_.count; ++k) {
      if (cells_.edge(k) <= atom.value && atom.value < cells_.edge(k + 1)) sets_peak[k] = false;
    }
  }
  for (std::vector<double>& column : columns) {
    double most = std::ranges::max(column) / 5000;
    for (int k = 0; k < cells_.count; ++k) most = sets_peak[k] ? std::max(most, column[k]) : most;
    for (double& cell : column) cell = most > 1e-6 ? std::pow(cell / most, 0.6) : 0;
  }
  // Whole numbers are jittered within their cells, so that tied values do not hide each other.
  const auto spread = [](std::vector<double> values, bool is_whole, std::uint64_t key) {
    for (std::size_t k = 0; k < values.size() && is_whole; ++k) values[k] += 0.7 * (unit_interval(mix(key, k)) - 0.5);
    return values;
  };
  Plot plot(axis, cells_.axis);
  plot.shade(columns);
  plot.observations(spread(places, axis.is_whole, 1), spread(observed_, is_whole_, 2));
  plot.legend("predicted", "#4a8bc9");
  plot.legend("observed", colours::data);
  return plot;
}

Plot DensityPlots::along_only_feature(const std::string& feature_name, const Curve& curve) const {
  const std::vector<double> places = feature_values(0);
  const Cells across{axis_of(feature_name, places, 0.02), 220};
  std::vector<double> middles(across.count);
  for (int k = 0; k < across.count; ++k) middles[k] = std::midpoint(across.edge(k), across.edge(k + 1));
  const Marginal marginal(curve(middles), target_);
  std::vector<std::vector<double>> columns(across.count);
  run_jobs(columns.size(), 0, [&](std::size_t k) { columns[k] = probabilities(marginal.parameters(k), cells_); });
  return draw(across.axis, places, std::move(columns));
}

Plot DensityPlots::along(const std::vector<double>& places, const std::string& label) const {
  constexpr int most_columns = 60;
  constexpr int most_rows_in_a_column = 80;
  Cells across{axis_of(label, places, 0.02), std::clamp(static_cast<int>(places.size() / 8), 12, most_columns)};
  const Interval ends = extent_of(places, 0);
  const bool is_whole = across.axis.knee == 0 && ends.high - ends.low < most_columns &&
                        std::ranges::all_of(places, [](double x) { return std::isnan(x) || x == std::round(x); });
  if (is_whole) {
    across.axis = {label, {std::ceil(ends.low) - 0.5, std::floor(ends.high) + 0.5}, true};
    across.count = static_cast<int>(across.axis.range.high - across.axis.range.low);
  }
  std::vector<std::vector<double>> columns(across.count, std::vector<double>(cells_.count));
  run_jobs(columns.size(), 0, [&](std::size_t column) {
    const auto k = static_cast<int>(column);
    int taken = 0;
    for (std::size_t row = 0; row < places.size() && taken < most_rows_in_a_column; ++row) {
      if (!(places[row] >= across.edge(k) && places[row] < across.edge(k + 1))) continue;
      std::ranges::transform(columns[k], probabilities(parameters(row), cells_), columns[k].begin(), std::plus());
      ++taken;
    }
  });
  return draw(across.axis, places, std::move(columns));
}

Plot DensityPlots::along_feature(int feature, const std::string& feature_name) const {
  return along(feature_values(feature), feature_name);
}

Plot DensityPlots::along_centre() const {
  if (means_.empty()) return along(quantiles_[1], fmt::format("predicted median of {}", name_));
  return along(means_, fmt::format("predicted mean of {}", name_));
}

// The sum of squares between groups of neighbouring rows, as in an analysis of variance.
int DensityPlots::most_telling_feature() const {
  int best = -1;
  double most = 0;
  // Where most values are 0, only the mean may differ.
  std::vector<std::vector<double>> measures = quantiles_;
  if (!means_.empty()) measures.push_back(means_);
  for (int feature = 0; feature < std::ssize(rows_[0]->features); ++feature) {
    const std::vector<double> values = feature_values(feature);
    const std::vector<std::size_t> order = order_of(values);
    double between = 0;
    for (const std::vector<double>& measure : measures) {
      double mean = 0;
      for (const std::size_t row : order) mean += measure[row] / static_cast<double>(order.size());
      for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
        double sum = 0;
        for (; end < order.size() && (end <= first + order.size() / 10 || values[order[end]] == values[order[end - 1]]);
             ++end)
          sum += measure[order[end]] - mean;
        between += end - first < order.size() ? sum * sum / static_cast<double>(end - first) : 0;
      }
    }
    if (between > most) std::tie(best, most) = std::pair(feature, between);
  }
  return best;
}

DensityPlots::Example DensityPlots::example(std::size_t row, std::string_view role) const {
  const double* p = parameters(row);
  const double value = observed_[row];
  std::string title = fmt::format("{}: {}", role, rows_[row]->place);
  double beside = 1;
  const std::vector<Atom> atoms = masses(p);
  for (const Atom& atom : atoms) beside -= std::exp(atom.log_mass);
  if (!atoms.empty()) {
    title += fmt::format("; {:.1f}% on {}", 100 * (1 - beside),
                         atoms.size() == 1 ? rounded(atoms[0].value) : fmt::format("{} single values", atoms.size()));
  }
  const double cut = 0.005 * std::max(beside, 1e-6);
  const std::vector<double> reach{law_.quantile(p, level_of(cut)), law_.quantile(p, level_of(1 - cut)), value};
  const bool is_bent = cells_.axis.knee > 0 && !is_whole_;
  const Cells cells = is_bent ? cells_ : cells_over(extent_of(reach, 0.1), 160);
  std::vector<double> heights = probabilities(p, cells, false);
  const double unit = is_bent ? std::max(std::ranges::max(heights), 1e-12) : cells.edge(1) - cells.edge(0);
  for (double& height : heights) height /= unit;

  const double top = 1.05 * std::ranges::max(heights);
  Plot plot(cells.axis, {is_bent ? "relative frequency" : is_whole_ ? "probability" : "density", {0, top}}, 280, 210);
  std::vector<double> x;
  std::vector<double> y;
  for (int k = 0; k < cells.count; ++k) {
    const Interval cell{cells.edge(k), cells.edge(k + 1)};
    const std::vector<double> corners =
        is_whole_ ? std::vector{cell.low, cell.high} : std::vector{std::midpoint(cell.low, cell.high)};
    x.insert(x.end(), corners.begin(), corners.end());
    y.resize(x.size(), heights[k]);
  }
  plot.line(x, y, colours::model);
  plot.line({value, value}, {0, top}, colours::data);
  return {std::move(title), std::move(plot)};
}

std::vector<DensityPlots::Example> DensityPlots::examples() const {
  std::vector<double> surprises(rows_.size());
  for (std::size_t row = 0; row < rows_.size(); ++row)
    surprises[row] = std::min(-log_prob_of(law_, parameters(row), observed_[row]), 1e300);
  std::vector<std::size_t> order = order_of(surprises);
  // A mass and a density do not compare, and a row on a mass has little to show.
  const auto is_on_mass = [&](std::size_t row) {
    return law_.measure() == Measure::mixed &&
           law_.log_prob(parameters(row), observed_[row], Law::Part::mass) > -INFINITY;
  };
  if (!std::ranges::all_of(order, is_on_mass)) std::erase_if(order, is_on_mass);
  if (order.empty()) return {};
  std::vector<Example> examples;
  std::size_t last = order.size();
  for (const auto& [share, role] :
       {std::pair{0.1, "A good one"}, {0.5, "A typical one"}, {0.9, "A poor one"}, {1.0, "The worst shown"}}) {
    const auto position = static_cast<std::size_t>(share * static_cast<double>(order.size() - 1));
    if (position != std::exchange(last, position)) examples.push_back(example(order[position], role));
  }
  return examples;
}

}  // namespace mixden::detail

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "cli/result_columns.hpp"
#include "core/text.hpp"
#include "evaluation/calibration.hpp"
#include "evaluation/marginal.hpp"
#include "layers/ensemble.hpp"
#include "runtime/jobs.hpp"

namespace mixden::cli {
namespace {

/// Absent unless the model has one.
using Calibration = std::optional<detail::Calibration>;

/// Those that hold a value for every target, from their `index` on.
std::vector<Column> statistics_of(const Model& model, const Calibration& calibration, const Tensor& x,
                                  const Distribution& prediction, const PredictArguments& arguments) {
  std::vector<Column> statistics{{"mean", prediction.mean()}, {"stddev", prediction.stddev()}};
  if (arguments.uncertainty) {
    const Uncertainty variance = Ensemble::from(model).variance(x);
    statistics.insert(statistics.end(),
                      {{"noise", sqrt(variance.noise)}, {"disagreement", sqrt(variance.disagreement)}});
  }
  for (const double level : arguments.quantiles)
    statistics.push_back({fmt::format("q{}", level), prediction.quantile(level)});
  const Tensor modes = arguments.modes > 0 ? prediction.modes(arguments.modes).locations : Tensor();
  for (int k = 0; k < arguments.modes; ++k)
    statistics.push_back({fmt::format("mode{}", k + 1), modes, k * size_of(prediction.event_shape())});
  for (const double level : arguments.intervals) {
    const Bounds bounds = calibration ? calibration->interval(prediction, x.rows(), level) : prediction.interval(level);
    statistics.insert(statistics.end(),
                      {{fmt::format("low{}", level), bounds.low}, {fmt::format("high{}", level), bounds.high}});
  }
  return statistics;
}

/// The likeliest class, the probability of each, and the `modes` likeliest in turn. Means and quantiles of their
/// indices would say nothing, and peaks among them would depend on how the labels sort.
void add_classes(std::vector<Column>& columns, const std::string& target, const std::vector<std::string>& classes,
                 const detail::Marginal& marginal, std::size_t rows, int modes) {
  const auto count = static_cast<int>(classes.size());
  std::vector<double> probabilities(rows * count);
  std::vector<std::vector<std::string>> ranked(std::max(modes, 1), std::vector<std::string>(rows));
  detail::run_jobs(rows, 0, [&](std::size_t row) {
    const std::span own(&probabilities[row * count], count);
    for (const detail::Atom& atom : atoms_of(*marginal.law(), marginal.parameters(row))) {
      if (atom.value >= 0 && atom.value < count) own[static_cast<std::size_t>(atom.value)] = std::exp(atom.log_mass);
    }
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    const auto shown = std::min(std::ssize(ranked), std::ssize(order));
    std::ranges::partial_sort(order, order.begin() + shown, {}, [&](int k) { return std::pair(-own[k], k); });
    for (int rank = 0; rank < shown; ++rank) ranked[rank][row] = classes[order[rank]];
  });
  columns.push_back({.name = fmt::format("{}_class", target), .texts = ranked[0]});
  const Tensor table = Tensor::per_row(Rows(probabilities, count), {count});
  for (int k = 0; k < count; ++k) columns.push_back({fmt::format("{}_p_{}", target, classes[k]), table, k});
  for (int rank = 0; rank < modes; ++rank)
    columns.push_back({.name = fmt::format("{}_mode{}", target, rank + 1), .texts = std::move(ranked[rank])});
}

/// Indices of classes as their labels.
Column labelled(Column column, const std::vector<std::string>& classes) {
  const Tensor indices = std::exchange(column.values, {});
  for (std::size_t row = 0; row < indices.rows(); ++row) {
    const double index = indices.at(row, column.index);
    column.texts.push_back(std::isnan(index) ? "" : classes.at(static_cast<std::size_t>(index)));
  }
  return column;
}

std::vector<Column> columns_of(const Estimator& estimator, const Calibration& calibration, const Tensor& x,
                               const Distribution& prediction, const PredictArguments& arguments) {
  const std::vector<std::string>& targets = estimator.options().targets;
  std::vector<Column> columns;
  if (targets.size() == 1 && !estimator.classes().empty()) {
    add_classes(columns, targets[0], estimator.classes(), {prediction, 0}, x.rows(), arguments.modes);
    return columns;
  }
  const std::vector<Column> statistics = statistics_of(estimator.model(), calibration, x, prediction, arguments);
  for (int k = 0; k < std::ssize(targets); ++k) {
    const std::vector<std::string>& classes = estimator.classes(k);
    if (!classes.empty()) add_classes(columns, targets[k], classes, {prediction, k}, x.rows(), 0);
    for (const Column& each : statistics) {
      const Column column{fmt::format("{}_{}", targets[k], each.name), each.values, each.index + k};
      if (classes.empty() || each.name.starts_with("mode"))
        columns.push_back(classes.empty() ? column : labelled(column, classes));
    }
    if (!classes.empty()) continue;
    for (const double level : arguments.regions) {
      columns.push_back({.name = fmt::format("{}_region{}", targets[k], level),
                         .regions = calibration ? calibration->region(prediction, x.rows(), level, k)
                                                : prediction.marginal(k).highest_density_region(level)});
    }
  }
  return columns;
}

/// NaN for a row without any target.
Tensor log_prob_of(const detail::Schema& schema, const Model& model, const Table& block, const Tensor& x,
                   detail::Tally& tally) {
  const Tensor all = detail::Schema::log_prob(model, x, schema.observations(block, &tally));
  std::vector<double> values(block.rows(), NAN);
  for (const std::size_t row : schema.observed_rows(block)) values[row] = all.at(row);
  return Tensor::per_row(values);
}

/// They go first.
void carry(std::vector<Column>& columns, const Table& block, const PredictArguments& arguments) {
  for (const std::string& name : arguments.reading.verbatim | std::views::reverse) {
    if (std::ranges::count(columns, name, &Column::name) > 0 || (arguments.json && name == "distribution"))
      throw UsageError(fmt::format("with --carry, the result would have \"{}\" twice", detail::printable(name)));
    columns.insert(columns.begin(), {.name = name, .texts = block.column(name).verbatim});
  }
}

}  // namespace

int predict(const PredictArguments& arguments) {
  for (const double level : arguments.quantiles) {
    if (!(level >= 0 && level <= 1))
      throw UsageError(fmt::format("--quantiles holds {}; each must be between 0 and 1", level));
  }
  check_levels("--intervals", arguments.intervals);
  check_levels("--regions", arguments.regions);
  const Estimator estimator = Estimator::load(arguments.model);
  if (arguments.uncertainty && estimator.model().kind() != detail::ensemble_kind)
    throw DataError("--uncertainty needs an ensemble; fit the model with --ensemble 5");
  Calibration calibration;
  if (is_calibrated(estimator.model())) calibration.emplace(estimator.model());
  if (!calibration && !(arguments.intervals.empty() && arguments.regions.empty()))
    tell_notes({"the intervals and regions are the model's own; for conformal ones, fit it with --conformal 0.2"});
  const detail::Schema schema = detail::Schema::of(estimator.model());
  bool is_first = true;
  for_each_block(schema, arguments, [&](const Table& block, detail::Tally& tally) {
    const Tensor x = schema.inputs(block, &tally);
    const Distribution prediction = estimator.model().predict(x);
    std::vector<Column> columns = columns_of(estimator, calibration, x, prediction, arguments);
    if (arguments.log_prob) columns.push_back({"log_prob", log_prob_of(schema, estimator.model(), block, x, tally)});
    carry(columns, block, arguments);
    arguments.json ? write_json(columns, block.rows(), prediction)
                   : write_csv(columns, block.rows(), std::exchange(is_first, false));
  });
  return 0;
}

}  // namespace mixden::cli

#include <fmt/core.h>

#include <cmath>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "cli/result_columns.hpp"
#include "core/text.hpp"
#include "evaluation/calibration.hpp"
#include "evaluation/marginal.hpp"
#include "layers/ensemble.hpp"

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
  const Tensor modes = arguments.modes > 0 ? prediction.modes(arguments.modes).values : Tensor();
  for (int k = 0; k < arguments.modes; ++k)
    statistics.push_back({fmt::format("mode{}", k + 1), modes, k * size_of(prediction.event_shape())});
  for (const double level : arguments.intervals) {
    const Bounds bounds = calibration
                              ? calibration->interval(prediction, x.rows(), level)
                              : Bounds{prediction.quantile((1 - level) / 2), prediction.quantile((1 + level) / 2)};
    statistics.insert(statistics.end(),
                      {{fmt::format("low{}", level), bounds.low}, {fmt::format("high{}", level), bounds.high}});
  }
  return statistics;
}

/// The likeliest class and the probability of each. Means and quantiles of their indices would say nothing.
void add_classes(std::vector<Column>& columns, const std::string& target, const std::vector<std::string>& classes,
                 const detail::Marginal& marginal, std::size_t rows) {
  const auto count = static_cast<int>(classes.size());
  std::vector<double> probabilities(rows * count);
  std::vector<std::string> likeliest(rows);
  detail::for_each_row(rows, [&](std::size_t row) {
    const std::span own(&probabilities[row * count], count);
    for (const detail::Atom& atom : atoms_of(*marginal.law(), marginal.parameters(row))) {
      if (atom.value >= 0 && atom.value < count) own[static_cast<std::size_t>(atom.value)] = std::exp(atom.log_mass);
    }
    likeliest[row] = classes[std::ranges::max_element(own) - own.begin()];
  });
  columns.push_back({.name = fmt::format("{}_class", target), .texts = std::move(likeliest)});
  const Tensor table = Tensor::per_row(Rows(probabilities, count), {count});
  for (int k = 0; k < count; ++k) columns.push_back({fmt::format("{}_p_{}", target, classes[k]), table, k});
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
  const std::vector<Column> statistics = statistics_of(estimator.model(), calibration, x, prediction, arguments);
  std::vector<Column> columns;
  for (int k = 0; k < std::ssize(targets); ++k) {
    const std::vector<std::string>& classes = estimator.classes(k);
    if (!classes.empty()) add_classes(columns, targets[k], classes, {prediction, k}, x.rows());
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

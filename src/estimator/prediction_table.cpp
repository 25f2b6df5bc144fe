#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "data/cells.hpp"
#include "estimator/schema.hpp"
#include "evaluation/calibration.hpp"
#include "evaluation/marginal.hpp"
#include "layers/ensemble.hpp"
#include "mixden/predictions.hpp"
#include "runtime/jobs.hpp"

namespace mixden {
namespace {

using detail::fail;
using Column = Predictions::Column;
/// Absent unless the model has one.
using Calibration = std::optional<detail::Calibration>;

/// It holds a value for every target, from `index` on.
struct Statistic {
  std::string name;
  Tensor values;
  int index = 0;
};

Column column_of(std::string name, const Rows& values, int index) {
  Column column{std::move(name), std::vector<double>(values.rows())};
  for (std::size_t row = 0; row < values.rows(); ++row) column.numbers[row] = values(row, index);
  return column;
}

std::vector<Statistic> statistics_of(const Model& model, const Calibration& calibration, const Tensor& x,
                                     const Distribution& prediction, const PredictOptions& options) {
  std::vector<Statistic> statistics{{"mean", prediction.mean()}, {"stddev", prediction.stddev()}};
  if (options.uncertainty) {
    const Uncertainty variance = Ensemble::from(model).variance(x);
    statistics.insert(statistics.end(),
                      {{"noise", sqrt(variance.noise)}, {"disagreement", sqrt(variance.disagreement)}});
  }
  for (const double level : options.quantiles)
    statistics.push_back({fmt::format("q{}", level), prediction.quantile(level)});
  const Tensor modes = options.modes > 0 ? prediction.modes(options.modes).locations : Tensor();
  for (int k = 0; k < options.modes; ++k)
    statistics.push_back({fmt::format("mode{}", k + 1), modes, k * size_of(prediction.event_shape())});
  for (const double level : options.intervals) {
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
  for (int k = 0; k < count; ++k)
    columns.push_back(column_of(fmt::format("{}_p_{}", target, classes[k]), Rows(probabilities, count), k));
  for (int rank = 0; rank < modes; ++rank)
    columns.push_back({.name = fmt::format("{}_mode{}", target, rank + 1), .texts = std::move(ranked[rank])});
}

/// Indices of classes as their labels.
Column labelled(Column column, const std::vector<std::string>& classes) {
  for (const double index : std::exchange(column.numbers, {}))
    column.texts.push_back(std::isnan(index) ? "" : classes.at(static_cast<std::size_t>(index)));
  return column;
}

std::vector<Column> columns_of(const Estimator& estimator, const Calibration& calibration, const Tensor& x,
                               const Distribution& prediction, const PredictOptions& options) {
  const std::vector<std::string>& targets = estimator.options().targets;
  std::vector<Column> columns;
  if (targets.size() == 1 && !estimator.classes().empty()) {
    add_classes(columns, targets[0], estimator.classes(), {prediction, 0}, x.rows(), options.modes);
    return columns;
  }
  const std::vector<Statistic> statistics = statistics_of(estimator.model(), calibration, x, prediction, options);
  for (int k = 0; k < std::ssize(targets); ++k) {
    const std::vector<std::string>& classes = estimator.classes(k);
    if (!classes.empty()) add_classes(columns, targets[k], classes, {prediction, k}, x.rows(), 0);
    for (const Statistic& each : statistics) {
      if (!classes.empty() && !each.name.starts_with("mode")) continue;
      Column column = column_of(fmt::format("{}_{}", targets[k], each.name), each.values, each.index + k);
      columns.push_back(classes.empty() ? std::move(column) : labelled(std::move(column), classes));
    }
    if (!classes.empty()) continue;
    for (const double level : options.regions) {
      columns.push_back({.name = fmt::format("{}_region{}", targets[k], level),
                         .regions = calibration ? calibration->region(prediction, x.rows(), level, k)
                                                : prediction.marginal(k).highest_density_region(level)});
    }
  }
  return columns;
}

/// NaN for a row without any target.
std::vector<double> log_prob_of(const detail::Schema& schema, const Model& model, const Table& block, const Tensor& x,
                                detail::Tally& tally) {
  const Tensor all = detail::Schema::log_prob(model, x, schema.observations(block, &tally));
  std::vector<double> values(block.rows(), NAN);
  for (const std::size_t row : schema.observed_rows(block)) values[row] = all.at(row);
  return values;
}

/// Puts the named columns of the block before the others.
void carry(std::vector<Column>& columns, const Table& block, const std::vector<std::string>& names) {
  for (const std::string& name : names | std::views::reverse) {
    if (std::ranges::count(columns, name, &Column::name) > 0)
      fail<ArgumentError>("with the carried columns, the result would have \"{}\" twice", detail::printable(name));
    const Table::Column& cells = block.column(name);
    Column column{.name = name, .texts = cells.verbatim};
    for (std::size_t row = column.texts.size(); row < block.rows(); ++row)
      column.texts.push_back(detail::label_at(cells, row));
    columns.insert(columns.begin(), std::move(column));
  }
}

/// Makes the predictions for one block after another.
class Tabulator {
 public:
  Tabulator(const Estimator& estimator, const PredictOptions& options)
      : schema(detail::Schema::of(estimator.model())), estimator_(estimator), options_(options) {
    validate(options);
    if (options.uncertainty && estimator.model().kind() != detail::ensemble_kind)
      fail<DataError>("--uncertainty needs an ensemble; fit the model with --ensemble 5");
    if (is_calibrated(estimator.model())) calibration_.emplace(estimator.model());
  }

  Predictions operator()(const Table& block, detail::Tally& tally) const {
    const Model& model = estimator_.model();
    const Tensor x = schema.inputs(block, &tally);
    const Distribution prediction = model.predict(x);
    std::vector<Column> columns = columns_of(estimator_, calibration_, x, prediction, options_);
    if (options_.log_prob) columns.push_back({"log_prob", log_prob_of(schema, model, block, x, tally)});
    carry(columns, block, options_.carry);
    return {block.rows(), std::move(columns), prediction};
  }

  detail::Schema schema;

 private:
  const Estimator& estimator_;
  const PredictOptions& options_;
  Calibration calibration_;
};

}  // namespace

void validate(const PredictOptions& options) {
  using detail::require;
  for (const double level : options.quantiles)
    require(level >= 0 && level <= 1, "one of the quantiles", level, "between 0 and 1");
  for (const double level : options.intervals)
    require(level > 0 && level < 1, "a level of the intervals", level, "strictly between 0 and 1");
  for (const double level : options.regions)
    require(level > 0 && level < 1, "a level of the regions", level, "strictly between 0 and 1");
  require(options.modes >= 0 && options.modes <= 4096, "modes", options.modes, "between 0 and 4096");
}

const Column& Predictions::column(const std::string& name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  if (found != columns.end()) return *found;
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  fail<ArgumentError>("the predictions have no column \"{}\"; they have {}", name, detail::list_names(names));
}

Predictions prediction_table(const Estimator& estimator, const Table& table, const PredictOptions& options) {
  detail::Tally unread;
  return Tabulator(estimator, options)(table, unread);
}

void prediction_table(const Estimator& estimator, TableSource& source, const PredictOptions& options,
                      const TakePredictions& take, const Notify& notify) {
  const Tabulator tabulate(estimator, options);
  if (notify && !is_calibrated(estimator.model()) && !(options.intervals.empty() && options.regions.empty())) {
    notify({Notice::Kind::note,
            "the intervals and regions are the model's own; for conformal ones, fit it with --conformal 0.2"});
  }
  tabulate.schema.for_each_block(source, notify,
                                 [&](const Table& block, detail::Tally& tally) { take(tabulate(block, tally)); });
}

}  // namespace mixden

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "data/cells.hpp"
#include "estimator/schema.hpp"
#include "evaluation/calibration.hpp"
#include "evaluation/classes.hpp"
#include "layers/ensemble.hpp"
#include "mixden/predictions.hpp"
#include "runtime/job_queue.hpp"

namespace mixden {
namespace {

using detail::fail;
using Column = Predictions::Column;
/// Absent unless the model is calibrated.
using Calibration = std::optional<detail::Calibration>;

/// `values` holds a number for every target, from column `index` on.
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
  // One query serves all levels, unless they would broadcast against several targets.
  const auto levels = static_cast<int>(options.quantiles.size());
  const bool at_once = levels > 1 && prediction.event_shape().empty() && prediction.batch_shape().empty();
  const Tensor quantiles = at_once ? prediction.quantile(Tensor::shared({levels}, options.quantiles)) : Tensor();
  for (int k = 0; k < levels; ++k) {
    const double level = options.quantiles[k];
    statistics.push_back(
        {fmt::format("q{}", level), at_once ? quantiles : prediction.quantile(level), at_once ? k : 0});
  }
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
  const std::vector<double> probabilities = class_probabilities(marginal, rows, count);
  std::vector<std::vector<std::string>> ranked(std::max(modes, 1), std::vector<std::string>(rows));
  for (std::size_t row = 0; row < rows; ++row) {
    const std::vector<int> order = detail::ranked_classes(std::span(probabilities).subspan(row * count, count));
    for (std::size_t rank = 0; rank < std::min(ranked.size(), order.size()); ++rank)
      ranked[rank][row] = classes[order[rank]];
  }
  columns.push_back({.name = fmt::format("{}_class", target), .texts = ranked[0], .arrow_format = "u"});
  for (int k = 0; k < count; ++k)
    columns.push_back(column_of(fmt::format("{}_p_{}", target, classes[k]), Rows(probabilities, count), k));
  for (int rank = 0; rank < modes; ++rank)
    columns.push_back(
        {.name = fmt::format("{}_mode{}", target, rank + 1), .texts = std::move(ranked[rank]), .arrow_format = "u"});
}

/// Adds a column of sets for each level of the intervals and regions, if the target has classes.
void add_sets(std::vector<Column>& columns, const Estimator& estimator, const Calibration& calibration,
              const Distribution& prediction, std::size_t rows, int target, const PredictOptions& options) {
  std::set<double> levels(options.intervals.begin(), options.intervals.end());
  levels.insert(options.regions.begin(), options.regions.end());
  if (levels.empty()) return;
  const detail::Marginal marginal(prediction, target);
  if (marginal.classes() == 0) return;
  const std::vector<std::string> labels = detail::class_labels(estimator.classes(target), marginal.classes());
  for (const double level : levels) {
    Column column{.name = fmt::format("{}_set{}", estimator.options().targets[target], level), .arrow_format = "+l"};
    for (const std::vector<int>& set :
         class_sets(marginal, rows, calibration ? calibration->mass(level, target) : level)) {
      std::vector<std::string>& own = column.sets.emplace_back();
      for (const int index : set) own.push_back(labels[index]);
    }
    columns.push_back(std::move(column));
  }
}

void add_tails(std::vector<Column>& columns, const std::string& target, const Distribution& prediction, int index,
               std::size_t rows, const PredictOptions& options) {
  if (options.above.empty() && options.shortfall.empty()) return;
  const Distribution marginal = prediction.marginal(index);
  for (const double threshold : options.above)
    columns.push_back(
        {fmt::format("{}_above{}", target, threshold), detail::for_rows(marginal.survival(threshold), rows)});
  for (const double level : options.shortfall) {
    columns.push_back(
        {fmt::format("{}_shortfall{}", target, level), detail::for_rows(marginal.expected_shortfall(level), rows)});
  }
}

/// Indices of classes as their labels.
Column labelled(Column column, const std::vector<std::string>& classes) {
  column.arrow_format = 'u';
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
    add_sets(columns, estimator, calibration, prediction, x.rows(), 0, options);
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
    add_sets(columns, estimator, calibration, prediction, x.rows(), k, options);
    if (!classes.empty()) continue;
    add_tails(columns, targets[k], prediction, k, x.rows(), options);
    for (const double level : options.regions) {
      columns.push_back({.name = fmt::format("{}_region{}", targets[k], level),
                         .regions = calibration ? calibration->region(prediction, x.rows(), level, k)
                                                : prediction.marginal(k).highest_density_region(level),
                         .arrow_format = "+l"});
    }
  }
  return columns;
}

/// NaN for a row without any target.
std::vector<double> log_prob_of(const detail::Schema& schema, const Model& model, const Table& block, const Tensor& x,
                                const detail::Observations& observed) {
  const Tensor all = detail::Schema::log_prob(model, x, observed);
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
    Column column{
        .name = name, .texts = cells.verbatim, .arrow_format = cells.arrow_format.empty() ? "u" : cells.arrow_format};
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
      fail<DataError>("--uncertainty needs an ensemble; fit the model without --ensemble 1");
    const auto has_classes = [](const detail::ColumnCode& target) { return !target.labels.empty(); };
    if (!(options.above.empty() && options.shortfall.empty()) &&
        std::ranges::all_of(schema.encoder().targets, has_classes))
      fail<DataError>("--above and --shortfall need a target of numbers, but this model predicts classes");
    if (is_calibrated(estimator.model())) calibration_.emplace(estimator.model());
  }

  /// `observed` is needed for the log-density.
  struct Encoded {
    Tensor x;
    std::optional<detail::Observations> observed;
  };

  Encoded encode(const Table& block, detail::Tally& tally) const {
    return {schema.inputs(block, &tally),
            options_.log_prob ? std::optional(schema.observations(block, &tally)) : std::nullopt};
  }

  Predictions operator()(const Table& block, const Encoded& encoded) const {
    const Model& model = estimator_.model();
    const auto& [x, observed] = encoded;
    const Distribution prediction = model.predict(x);
    std::vector<Column> columns = columns_of(estimator_, calibration_, x, prediction, options_);
    if (observed) columns.push_back({"log_prob", log_prob_of(schema, model, block, x, *observed)});
    carry(columns, block, options_.carry);
    return {x.rows(), std::move(columns), prediction};
  }

  /// Whether the call above reads its block's cells.
  bool needs_cells() const { return options_.log_prob || !options_.carry.empty(); }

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
  for (const double threshold : options.above)
    require(std::isfinite(threshold), "a threshold of above", threshold, "finite");
  for (const double level : options.shortfall)
    require(level > 0 && level < 1, "a level of the shortfall", level, "strictly between 0 and 1");
  require(options.modes >= 0 && options.modes <= 4096, "modes", options.modes, "between 0 and 4096");
}

const Column& Predictions::column(const std::string& name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  if (found != columns.end()) return *found;
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  fail<ArgumentError>("the predictions have no column \"{}\"; they have {}", name, detail::list_names(names));
}

Predictions predict_table(const Estimator& estimator, const Table& table, const PredictOptions& options) {
  detail::Tally unread;
  const Tabulator tabulate(estimator, options);
  return tabulate(table, tabulate.encode(table, unread));
}

void predict_table(const Estimator& estimator, TableSource& source, const PredictOptions& options,
                   const TakePredictions& take, const Notify& notify) {
  const Tabulator tabulate(estimator, options);
  if (notify && !is_calibrated(estimator.model()) && !(options.intervals.empty() && options.regions.empty())) {
    notify({Notice::Kind::info,
            "the intervals and regions are the model's own; for conformal ones, fit it with --conformal 0.2"});
  }
  // Reading and writing stay on the caller's thread, while others compute the blocks between.
  detail::JobQueue<Predictions> queue(take);
  queue.fill([&] {
    tabulate.schema.for_each_block(source, notify, [&](const Table& block, detail::Tally& tally) {
      queue.add([&tabulate, cells = tabulate.needs_cells() ? block : Table(), encoded = tabulate.encode(block, tally)] {
        return tabulate(cells, encoded);
      });
    });
  });
}

}  // namespace mixden

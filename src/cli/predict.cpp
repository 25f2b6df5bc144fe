#include <fmt/core.h>

#include <cmath>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "distributions/json_form.hpp"

namespace mixden::cli {
namespace {

/// One element of each row of a tensor. NaN marks a mode that is not there.
struct Column {
  std::string name;
  Tensor values;
  int index = 0;
};

std::vector<Column> columns_of(const Distribution& prediction, const std::vector<std::string>& targets,
                               const PredictArguments& arguments) {
  std::vector<Column> statistics{{"mean", prediction.mean()}, {"stddev", prediction.stddev()}};
  for (const double level : arguments.quantiles)
    statistics.push_back({fmt::format("q{}", level), prediction.quantile(level)});
  const int width = static_cast<int>(targets.size());
  const Tensor modes = arguments.modes > 0 ? prediction.modes(arguments.modes).values : Tensor();
  for (int k = 0; k < arguments.modes; ++k) statistics.push_back({fmt::format("mode{}", k + 1), modes, k * width});
  std::vector<Column> columns;
  for (int k = 0; k < width; ++k) {
    for (const auto& [name, values, first] : statistics)
      columns.push_back({fmt::format("{}_{}", targets[k], name), values, first + k});
  }
  return columns;
}

void write_csv(const std::vector<Column>& columns, std::size_t rows) {
  CsvOutput csv;
  for (const Column& column : columns) csv.text(column.name);
  csv.end_line();
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Column& column : columns) {
      const double value = column.values.at(row, column.index);
      std::isnan(value) ? csv.text("") : csv.number(value);
    }
    csv.end_line();
  }
  csv.flush();
}

void write_json(const std::vector<Column>& columns, std::size_t rows, const Distribution& prediction) {
  constexpr std::size_t block_bytes = 1U << 16U;
  const auto form_of = detail::form_writer(prediction);
  std::string block;
  for (std::size_t row = 0; row < rows; ++row) {
    detail::Json json{{"distribution", form_of(row)}};
    for (const Column& column : columns) {
      const double value = column.values.at(row, column.index);
      json[column.name] = std::isnan(value) ? detail::Json() : detail::number_to_json(value);
    }
    block += detail::dump_json(json) + "\n";
    if (block.size() > block_bytes) print(std::exchange(block, {}));
  }
  print(block);
}

}  // namespace

int predict(const PredictArguments& arguments) {
  for (const double level : arguments.quantiles) {
    if (!(level >= 0 && level <= 1))
      throw UsageError(fmt::format("--quantiles holds {}; each must be between 0 and 1", level));
  }
  const Estimator estimator = Estimator::load(arguments.model);
  const Table table = read_table(arguments.data);
  const Distribution prediction = estimator.predict(table);
  std::vector<Column> columns = columns_of(prediction, estimator.options().targets, arguments);
  if (arguments.log_prob) columns.push_back({"log_prob", estimator.log_prob(table)});
  arguments.json ? write_json(columns, table.rows(), prediction) : write_csv(columns, table.rows());
  return 0;
}

}  // namespace mixden::cli

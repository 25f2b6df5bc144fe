#include "estimator/censoring.hpp"

#include <fmt/core.h>

#include "core/names.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"

namespace mixden::detail {
namespace {

/// The target's column in a list of censoring columns, or null if it has none.
const Table::Column* column_for(const std::vector<std::string>& names, std::size_t target, const Table& table) {
  return names.empty() || names[target] == no_column ? nullptr : &table.column(names[target]);
}

bool flag_at(const Table& table, const Table::Column* column, std::size_t row) {
  if (!column) return false;
  if (const double value = column->values[row]; value == 0 || value == 1) return value == 1;
  const std::string word = name_key(label_at(*column, row));
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no") return false;
  reject_cell(table, *column, row,
              fmt::format("it holds \"{}\"; it must be 1 for a censored row and 0 for any other", printable(word)));
}

/// An empty cell is no bound.
double upper_bound_at(const Table& table, const Table::Column& column, std::size_t row, double low) {
  if (is_missing(column, row)) return INFINITY;
  const double high = column.values[row];
  if (std::isnan(high)) reject_cell(table, column, row, why_not_a_number(column, row));
  if (high < low || high == -INFINITY)
    reject_cell(table, column, row, fmt::format("the upper bound {} is below the lower bound {}", high, low));
  return high;
}

}  // namespace

Observations censored(const EstimatorOptions& options, const Table& table, const Tensor& recorded) {
  const std::size_t targets = options.targets.size();
  std::vector<double> values = recorded.values();
  std::vector<double> bounds(2 * values.size());
  for (std::size_t k = 0; k < targets; ++k) {
    const Table::Column* right = column_for(options.right_censored, k, table);
    const Table::Column* left = column_for(options.left_censored, k, table);
    const Table::Column* upper = column_for(options.upper_bound, k, table);
    for (std::size_t row = 0; row < table.rows(); ++row) {
      double& value = values[row * targets + k];
      double& low = bounds[2 * row * targets + k];
      double& high = bounds[(2 * row + 1) * targets + k];
      const bool is_known = !std::isnan(value);
      low = is_known && !flag_at(table, left, row) ? value : -INFINITY;
      high = is_known && !flag_at(table, right, row) ? value : INFINITY;
      if (upper && (!is_known || high == value)) high = upper_bound_at(table, *upper, row, low);
      if (low != high) value = NAN;
    }
  }
  const auto width = static_cast<int>(targets);
  return {Tensor::per_row(Rows(values, width), {width}), Tensor::per_row(Rows(bounds, 2 * width), {2 * width})};
}

std::vector<std::string> censoring_columns(const EstimatorOptions& options) {
  std::vector<std::string> names;
  for (const auto* list : {&options.right_censored, &options.left_censored, &options.upper_bound})
    names.insert(names.end(), list->begin(), list->end());
  std::erase(names, no_column);
  return names;
}

bool is_censored(const EstimatorOptions& options) { return !censoring_columns(options).empty(); }

}  // namespace mixden::detail

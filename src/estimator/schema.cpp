#include "estimator/schema.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "data/names.hpp"
#include "estimator/families.hpp"
#include "estimator/options.hpp"
#include "layers/model_data.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view entry_name = ".columns";

/// Null for a target that has none.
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

}  // namespace

Schema Schema::of(const Model& model) {
  const EstimatorOptions options = attached_options(model).value();
  const std::string* text = find_datum<std::string>(model, entry_name);
  Encoder encoder =
      text ? Encoder::from_json(parse_json(*text, "the columns")) : Encoder::plain(options.features, options.targets);
  if (model.inputs().size() != 1 || encoder.width() != model.inputs()[0].size() ||
      encoder.targets.size() != options.targets.size()) {
    fail<DataError>("its columns do not suit its model");
  }
  return {options, std::move(encoder)};
}

void Schema::attach_to(Model& model) const {
  attach_options(model, options_);
  model.body().entries.insert_or_assign(std::string(entry_name), Entry{dump_json(encoder_.to_json()), true});
}

std::size_t Schema::block_rows() const {
  constexpr std::size_t cells = std::size_t{1} << 19U;
  std::size_t width = encoder_.width();
  for (const ColumnCode& target : encoder_.targets) width += 1 + options_.components * target.labels.size();
  return std::clamp<std::size_t>(cells / width, 16, 8192);
}

Tensor Schema::inputs(const Table& table, Tally* tally) const {
  check_trials(options_, table);
  if (options_.missing.empty()) return encoder_.inputs(table, tally);
  return encoder_.inputs(without_marks(table, options_.missing), tally);
}

Observations Schema::observations(const Table& table, Tally* tally) const {
  const std::optional<Table> copy =
      options_.missing.empty() ? std::nullopt : std::optional(without_marks(table, options_.missing));
  const Table& cells = copy ? *copy : table;
  const Tensor recorded = encoder_.outputs(cells, tally);
  const auto is_there = [&](const std::string& name) { return cells.has_column(name); };
  const std::vector<std::string> flags = censoring_columns(options_);
  if (std::ranges::any_of(flags, is_there)) return censored(options_, cells, recorded);
  if (tally && !flags.empty()) (*tally)[flags[0]].missing += table.rows();
  return {recorded};
}

std::vector<std::size_t> Schema::observed_rows(const Table& table) const {
  if (options_.missing.empty()) return detail::observed_rows(table, options_);
  return detail::observed_rows(without_marks(table, options_.missing), options_);
}

std::vector<std::string> Schema::notices(const Tally& tally) const {
  std::vector<std::string> lines = encoder_.notices(tally);
  if (const std::vector<std::string> flags = censoring_columns(options_); !flags.empty() && tally.contains(flags[0]))
    lines.push_back(fmt::format("there is no column {}, so no target counts as censored", list_names(flags)));
  return lines;
}

Tensor Schema::weights(const Table& table) const {
  if (options_.weight.empty()) return {};
  const Table::Column& column = table.column(options_.weight);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (column.values[row] < 0)
      reject_cell(table, column, row, fmt::format("the weight is {}; it must be at least 0", column.values[row]));
  }
  return table.numbers({options_.weight});
}

Tensor Schema::log_prob(const Model& model, const Tensor& inputs, const Observations& observed) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (std::ranges::none_of(observed.values.values(), is_nan)) return model.log_prob(inputs, observed.values);
  const bool has_bounds = observed.bounds.defined();
  const Loss loss = has_bounds ? losses::with_censored_targets() : losses::with_missing_targets();
  return -loss.terms()[0].function(model.predict(inputs), has_bounds ? observed.bounds : observed.values);
}

bool is_censored(const EstimatorOptions& options) { return !censoring_columns(options).empty(); }

std::vector<std::string> side_columns(const EstimatorOptions& options) {
  std::vector<std::string> names = censoring_columns(options);
  if (!options.weight.empty()) names.push_back(options.weight);
  return names;
}

std::vector<std::size_t> observed_rows(const Table& table, const EstimatorOptions& options) {
  std::vector<const Table::Column*> columns;
  for (const auto* names : {&options.targets, &options.upper_bound}) {
    for (const std::string& name : *names) {
      if (names == &options.targets || (name != no_column && table.has_column(name)))
        columns.push_back(&table.column(name));
    }
  }
  std::vector<std::size_t> rows = row_range(0, table.rows());
  std::erase_if(rows, [&](std::size_t row) {
    return std::ranges::all_of(columns, [&](const Table::Column* column) { return is_missing(*column, row); });
  });
  return rows;
}

std::string left_out_note(std::size_t without_target, std::size_t rows) {
  return fmt::format("left out {} of {} rows, which have no target", without_target, rows);
}

void note_omissions(Evaluation& scores, std::size_t rows, const EstimatorOptions& options) {
  if (scores.rows < rows) scores.notes.push_back(left_out_note(rows - scores.rows, rows));
  const auto lacks_rows = [&](const TargetScores& target) { return target.rows < scores.rows; };
  if (is_censored(options) && std::ranges::any_of(scores.targets, lacks_rows))
    scores.notes.emplace_back("only the overall NLL counts censored values; without them, the other scores are biased");
}

Table without_marks(const Table& table, const std::vector<std::string>& marks) {
  std::vector<Table::Column> columns = table.columns();
  for (const std::string& mark : marks) {
    const double number = parse_number(mark, '.').value_or(NAN);
    for (Table::Column& column : columns) {
      std::ranges::replace(column.values, number, NAN);
      std::ranges::replace(column.texts, mark, "");
    }
  }
  return {std::move(columns), table.origin()};
}

}  // namespace mixden::detail

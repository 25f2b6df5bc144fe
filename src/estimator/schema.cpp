#include "estimator/schema.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/notices.hpp"
#include "core/text.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "data/sources.hpp"
#include "estimator/families.hpp"
#include "estimator/options.hpp"
#include "estimator/saved_fields.hpp"
#include "estimator/target_checks.hpp"
#include "mixden/losses.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view schema_entry = ".columns";
/// The key under which a tally counts the rows that lacked the censoring columns. No column has this name.
constexpr const char* absent_flags = "";

}  // namespace

Schema Schema::of(const Model& model) {
  const EstimatorOptions options = attached_options(model).value();
  const std::optional<Json> json = attached_json(model, schema_entry, "the columns");
  if (!json) fail<DataError>("it lacks the description of its columns");
  Encoder encoder = Encoder::from_json(*json);
  if (model.inputs().size() != 1 || encoder.width() != model.inputs()[0].size() ||
      encoder.targets.size() != options.targets.size()) {
    fail<DataError>("its columns do not suit its model");
  }
  return {options, std::move(encoder)};
}

void Schema::attach_to(Model& model) const {
  attach_options(model, options_);
  attach_json(model, schema_entry, encoder_.to_json());
}

std::size_t Schema::block_rows() const {
  constexpr std::size_t cells = std::size_t{1} << 19U;
  std::size_t width = encoder_.width();
  const int components = std::max(options_.components, usual_components);
  const int members = options_.ensemble != 0 ? options_.ensemble : 8;
  for (const ColumnCode& target : encoder_.targets) width += members * (1 + components * target.labels.size());
  return std::clamp<std::size_t>(cells / width, 16, 8192);
}

std::unique_ptr<TableSource> Schema::open(const std::filesystem::path& path, const ReadOptions& options) const {
  Remembered remembered{encoder_.told, encoder_.feature_names(), encoder_.revision == 0};
  remembered.told.missing = options_.missing;
  return open_remembering(path, options, remembered);
}

void Schema::for_each_block(TableSource& source, const Notify& notify,
                            const std::function<void(const Table& block, Tally& tally)>& visit) const {
  const Notices notices(notify, notify != nullptr);
  EvenBlocks blocks(source, block_rows());
  Tally tally;
  {
    RowProgress progress("Processing", notices);
    while (const std::optional<Table> block = blocks.next()) {
      visit(*block, tally);
      progress.add(block->rows());
    }
  }
  notices.tell(Notice::Kind::note, source.notes());
  notices.tell(Notice::Kind::note, notes(tally));
}

Tensor Schema::inputs(const Table& table, Tally* tally) const {
  for (const Size& size : sizes_of(options_)) check_size(size, table);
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
  if (tally && !flags.empty()) (*tally)[absent_flags].missing += table.rows();
  return {recorded};
}

std::vector<std::size_t> Schema::observed_rows(const Table& table) const {
  MarkedClasses classes;
  for (const ColumnCode& target : encoder_.targets) classes.push_back(target.labels);
  if (options_.missing.empty()) return detail::observed_rows(table, options_, classes);
  return detail::observed_rows(without_marks(table, options_.missing), options_, classes);
}

std::vector<std::string> Schema::notes(const Tally& tally) const {
  std::vector<std::string> lines = encoder_.notes(tally);
  if (tally.contains(absent_flags))
    lines.push_back(
        fmt::format("there is no column {}, so no target counts as censored", list_names(censoring_columns(options_))));
  return lines;
}

Tensor weights_of(const Table& table, const EstimatorOptions& options) {
  if (options.weight.empty()) return {};
  const Table::Column& column = table.column(options.weight);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (column.values[row] < 0)
      reject_cell(table, column, row, fmt::format("the weight is {}; it must be at least 0", column.values[row]));
  }
  return table.numbers({options.weight});
}

Tensor Schema::log_prob(const Model& model, const Tensor& inputs, const Observations& observed) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (std::ranges::none_of(observed.values.values(), is_nan)) return model.log_prob(inputs, observed.values);
  const bool has_bounds = observed.bounds.defined();
  const Loss loss = has_bounds ? losses::with_censored_targets() : losses::with_missing_targets();
  return -loss.terms()[0].function(model.predict(inputs), has_bounds ? observed.bounds : observed.values);
}

std::vector<std::string> side_columns(const EstimatorOptions& options) {
  std::vector<std::string> names = censoring_columns(options);
  if (!options.weight.empty()) names.push_back(options.weight);
  if (!options.group.empty()) names.push_back(options.group);
  return names;
}

Encoder::Request request_for(const EstimatorOptions& options) {
  Encoder::Request request{options.targets, options.features, side_columns(options), options.categorical};
  request.ignore.insert(request.ignore.end(), options.ignore.begin(), options.ignore.end());
  for (const Size& size : sizes_of(options)) request.required.push_back(size.column);
  if (std::ranges::count(options.features, options.group) == 0) std::erase(request.categorical, options.group);
  request.not_missing = options.not_missing;
  return request;
}

void ClassWatch::add(const Table& block) {
  for (std::size_t k = 0; k < options_.targets.size(); ++k) {
    const Table::Column& column = block.column(options_.targets[k]);
    const auto names_it = [&](const std::string& name) { return &block.column(name) == &column; };
    if (targets_.size() == k)
      targets_.emplace_back(options_.not_missing, std::ranges::any_of(options_.categorical, names_it));
    targets_[k].add(column);
  }
}

MarkedClasses ClassWatch::classes() const {
  MarkedClasses marks(targets_.size());
  std::ranges::transform(targets_, marks.begin(), &NaWatch::categories);
  return marks;
}

MarkedClasses ClassWatch::candidates() const {
  MarkedClasses marks(targets_.size());
  std::ranges::transform(targets_, marks.begin(), &NaWatch::candidates);
  return marks;
}

std::vector<std::size_t> observed_rows(const Table& table, const EstimatorOptions& options,
                                       const MarkedClasses& classes) {
  std::vector<std::size_t> rows;
  std::vector<const Table::Column*> columns;
  columns.reserve(options.targets.size() + options.upper_bound.size());
  for (const std::string& name : options.targets) columns.push_back(&table.column(name));
  for (const std::string& name : options.upper_bound) {
    if (name != no_column && table.has_column(name)) columns.push_back(&table.column(name));
  }
  const auto is_observed = [&](std::size_t row) {
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (!is_missing(*columns[k], row) || (k < classes.size() && !label_at(*columns[k], row, classes[k]).empty()))
        return true;
    }
    return false;
  };
  std::ranges::copy_if(row_range(0, table.rows()), std::back_inserter(rows), is_observed);
  return rows;
}

std::vector<std::size_t> observed_rows(const Table& table, const EstimatorOptions& options) {
  ClassWatch watch(options);
  watch.add(table);
  return observed_rows(table, options, watch.classes());
}

std::string left_out_note(std::size_t without_target, std::size_t rows) {
  return fmt::format("left out {} of {} rows, which have no target", without_target, rows);
}

void refuse_no_rows(const std::string& source, std::size_t without_target) {
  fail<DataError>("{} has no rows{}", source, without_target > 0 ? " with a target" : "");
}

}  // namespace mixden::detail

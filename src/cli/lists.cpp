#include "cli/lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "cli/hdf5_watch.hpp"
#include "cli/usage.hpp"
#include "core/numbers.hpp"

namespace mixden::cli {
namespace {

std::vector<std::string> cut_at_commas(std::string_view argument) {
  std::vector<std::string> items(1);
  for (std::size_t at = 0; at < argument.size(); ++at) {
    if (argument[at] == ',') {
      items.emplace_back();
      continue;
    }
    if (argument.substr(at, 2) == "\\,") ++at;
    items.back() += argument[at];
  }
  return items;
}

/// Joins the items from `first` on that together are a column's name, and gives the index after them.
std::size_t join_name(std::vector<std::string>& items, std::size_t first, const Table& table) {
  std::string name = items[first];
  bool are_columns = table.has_column(name);
  // A name has few commas, but a list may have thousands.
  constexpr std::size_t most_commas = 16;
  for (std::size_t last = first + 1; last < items.size() && last <= first + most_commas; ++last) {
    name.append(",").append(items[last]);
    are_columns = are_columns && table.has_column(items[last]);
    if (!table.has_column(name) || (are_columns && !items[last].starts_with(' '))) continue;
    items[first] = name;
    return last + 1;
  }
  return first + 1;
}

class ListCutter {
 public:
  /// Gives the first rows of the table, or nothing if they cannot be looked at. It is called once at most, and only for
  /// an argument with a comma.
  using Peek = std::function<std::optional<Table>()>;

  explicit ListCutter(Peek peek = nullptr) : peek_(std::move(peek)) {}

  void cut_names(std::vector<std::string>& arguments);
  /// `decimal` is the decimal mark that the user named, or 0.
  void cut_marks(std::vector<std::string>& arguments, char decimal);

 private:
  const std::optional<Table>& table();
  bool is_one_mark(const std::string& argument, char decimal);

  Peek peek_;
  std::optional<Table> table_;
};

const std::optional<Table>& ListCutter::table() {
  if (peek_) table_ = std::exchange(peek_, nullptr)();
  return table_;
}

void ListCutter::cut_names(std::vector<std::string>& arguments) {
  for (const std::string& argument : std::exchange(arguments, {})) {
    std::vector<std::string> items = cut_at_commas(argument);
    for (std::size_t first = 0, next = 0; first < items.size(); first = next) {
      next = items.size() > 1 && table() ? join_name(items, first, *table_) : first + 1;
      if (!items[first].empty() || items.size() == 1) arguments.push_back(items[first]);
    }
  }
}

bool ListCutter::is_one_mark(const std::string& argument, char decimal) {
  const std::optional<double> fraction = detail::parse_number(argument, ',');
  if (!fraction || argument.find(',') == std::string::npos || decimal == '.') return false;
  if (decimal == ',') return true;
  if (table() && table_->origin().decimal != ',') return false;
  const auto has_it = [&](const Table::Column& column) { return std::ranges::count(column.values, *fraction) > 0; };
  if (table_ && std::ranges::any_of(table_->columns(), has_it)) return true;
  throw UsageError(fmt::format("--missing {} could be one mark or two; write '{}' for one, or give --missing for each",
                               argument, as_one_item(argument)));
}

void ListCutter::cut_marks(std::vector<std::string>& arguments, char decimal) {
  for (const std::string& argument : std::exchange(arguments, {})) {
    for (const std::string& item : is_one_mark(argument, decimal) ? std::vector{argument} : cut_at_commas(argument)) {
      if (!item.empty()) arguments.push_back(item);
    }
  }
}

/// Gives nothing for a pipe, which can be read only once, and for a bad file, which the command itself will report.
template <class Open>
std::optional<Table> first_rows(const std::string& path, ReadOptions options, const Open& open) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  options.missing.clear();
  options.verbatim.clear();
  try {
    return watched_table(path, [&] { return open(path, options); })->next();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void cut_lists(TrainingArguments& arguments) {
  ListCutter cutter([&] { return first_rows(arguments.data, arguments.reading, open_table); });
  for (const OptionDescription& option : describe_options()) {
    const auto* field = std::get_if<std::vector<std::string> EstimatorOptions::*>(&option.field);
    if (!field) continue;
    std::vector<std::string>& items = arguments.estimator.**field;
    option.texts == OptionDescription::Texts::marks ? cutter.cut_marks(items, '.') : cutter.cut_names(items);
  }
  cutter.cut_names(arguments.forecaster.known);
  cutter.cut_marks(arguments.reading.missing, arguments.reading.decimal);
}

void cut_lists(ModelAndData& arguments) {
  ListCutter cutter([&] {
    const Estimator estimator = watched(arguments.model, [&] { return Estimator::load(arguments.model); });
    return first_rows(arguments.data, arguments.reading, [&](const std::string& path, const ReadOptions& options) {
      return estimator.open_table(path, options);
    });
  });
  cutter.cut_names(arguments.reading.verbatim);
  cutter.cut_marks(arguments.reading.missing, arguments.reading.decimal);
}

void cut_lists(ForecastArguments& arguments) {
  ListCutter([&] {
    return first_rows(arguments.data, arguments.reading, open_table);
  }).cut_marks(arguments.reading.missing, arguments.reading.decimal);
}

void cut_lists(ImportArguments& arguments) {
  for (auto* names : {&arguments.order.features, &arguments.order.inputs, &arguments.order.outputs, &arguments.targets})
    ListCutter().cut_names(*names);
}

std::string as_one_item(std::string_view item) {
  std::string argument;
  for (const char c : item) argument += c == ',' ? "\\," : std::string(1, c);
  return argument;
}

}  // namespace mixden::cli

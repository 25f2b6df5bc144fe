#include "cli/lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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

}  // namespace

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

std::string as_one_item(std::string_view item) {
  std::string argument;
  for (const char c : item) argument += c == ',' ? "\\," : std::string(1, c);
  return argument;
}

}  // namespace mixden::cli

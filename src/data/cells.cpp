#include "data/cells.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace mixden::detail {
namespace {

void remove_mark(Table::Column& column, const std::string& mark, double number) {
  std::erase_if(column.spellings, [&](const auto& spelt) {
    double& value = column.values[spelt.first];
    const bool is_marked = spelt.second == mark || holds_mark(value, number);
    if (is_marked) value = NAN;
    return is_marked;
  });
  std::ranges::replace_if(column.values, [=](double value) { return holds_mark(value, number); }, NAN);
  std::ranges::replace(column.texts, mark, "");
}

}  // namespace

bool is_missing_mark(std::string_view text) {
  if (text.size() > 4) return false;
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  // "Na" is sodium.
  return text != "Na" && std::ranges::find(usual_missing_marks, lower) != usual_missing_marks.end();
}

double number_of_mark(std::string_view mark, char decimal) {
  const std::optional<double> point = parse_number(mark, '.');
  const std::optional<double> comma = parse_number(mark, ',');
  const bool prefers_comma = decimal == ',' && mark.find(',') != std::string_view::npos;
  return prefers_comma ? comma.value_or(point.value_or(NAN)) : point.value_or(comma.value_or(NAN));
}

std::string_view spelling_at(const Table::Column& column, std::size_t row) {
  const auto found = std::ranges::lower_bound(column.spellings, row, {}, &std::pair<std::size_t, std::string>::first);
  return found != column.spellings.end() && found->first == row ? found->second : std::string_view();
}

Table without_marks(const Table& table, const std::vector<std::string>& marks) {
  std::vector<Table::Column> columns = table.columns();
  for (const std::string& mark : marks) {
    const double number = number_of_mark(mark, table.origin().decimal);
    for (Table::Column& column : columns) remove_mark(column, mark, number);
  }
  return {std::move(columns), table.origin()};
}

std::string label_at(const Table::Column& column, std::size_t row) {
  if (const std::string_view text = text_at(column, row); !text.empty()) return composed(text);
  if (std::isnan(column.values[row])) return "";
  const std::string_view spelling = spelling_at(column, row);
  // Adding 0 turns −0 into 0.
  return spelling.empty() ? fmt::format("{}", column.values[row] + 0.0) : std::string(spelling);
}

std::string label_at(const Table::Column& column, std::size_t row, const std::vector<std::string>& labels) {
  if (!is_missing(column, row)) return label_at(column, row);
  const std::string_view mark = spelling_at(column, row);
  return std::string(!mark.empty() && std::ranges::find(labels, mark) != labels.end() ? mark : "");
}

void reject_cell(const Table& table, const Table::Column& column, std::size_t row, std::string_view cause) {
  fail<DataError>("{}, column \"{}\": {}", table.place(row), printable(column.name), cause);
}

std::string why_not_a_number(const Table::Column& column, std::size_t row) {
  if (is_missing(column, row)) return "the cell is empty or marked as missing; it needs a number";
  const std::string label = label_at(column, row);
  const std::string text = printable(label);
  if (!std::isnan(column.values[row])) return fmt::format("{} is not a finite number", text);
  const std::string_view digits = looks_like_number(label) ? as_amount(label).digits : as_measure(label).digits;
  if (is_ambiguous(digits)) {
    return fmt::format("\"{}\" is ambiguous: it is {} with --decimal point and {} with --decimal comma", text,
                       *parse_number(digits, '.'), *parse_number(digits, ','));
  }
  if (const char mark = decimal_mark_of(digits); mark != 0 && looks_like_number(label)) {
    return fmt::format("\"{0}\" is a number only with --decimal {1}, and the table is not read with that mark", text,
                       mark == '.' ? "point" : "comma");
  }
  return fmt::format("\"{}\" is not a finite number", text);
}

}  // namespace mixden::detail

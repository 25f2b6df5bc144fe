#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "distributions/json_form.hpp"
#include "mixden/combinators.hpp"
#include "mixden/predictions.hpp"

namespace mixden {

using namespace detail;

namespace {

using Column = Predictions::Column;

Json cell_json(const Column& column, std::size_t row) {
  if (!column.texts.empty()) return column.texts.at(row);
  if (!column.sets.empty()) return column.sets.at(row);
  if (column.regions.empty()) return std::isnan(column.numbers.at(row)) ? Json() : number_to_json(column.numbers[row]);
  Json json = Json::array();
  for (const auto& [low, high] : column.regions.at(row))
    json.push_back(Json::array({number_to_json(low), number_to_json(high)}));
  return json;
}

void add_number(std::string& csv, double value) {
  if (std::isnan(value)) return;
  std::array<char, 32> digits;
  // The shortest form of a row's number could be 1e+05.
  const bool is_whole = value == std::floor(value) && std::abs(value) < first_inexact;
  const std::to_chars_result result = is_whole
                                          ? std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed)
                                          : std::to_chars(digits.begin(), digits.end(), value);
  csv.append(digits.data(), result.ptr);
}

/// A number among the texts keeps its sign, which would otherwise be taken for the start of a formula.
void add_text(std::string& csv, std::string_view text) {
  if (!is_number(text) || !is_digit(text.back())) {
    csv += csv_field(text);
    return;
  }
  const std::string_view quote = text.find(',') == std::string_view::npos ? "" : "\"";
  csv.append(quote).append(text).append(quote);
}

}  // namespace

std::string to_csv(const Predictions& predictions, bool with_header) {
  std::string csv;
  const auto add_line = [&](const auto& add_cell) {
    for (const Column& column : predictions.columns) {
      add_cell(column);
      csv += &column == &predictions.columns.back() ? '\n' : ',';
    }
  };
  if (with_header) add_line([&](const Column& column) { csv += csv_field(column.name); });
  for (std::size_t row = 0; row < predictions.rows; ++row) {
    add_line([&](const Column& column) {
      if (!column.numbers.empty()) return add_number(csv, column.numbers.at(row));
      add_text(csv, column.texts.empty() ? dump_json(cell_json(column, row)) : column.texts.at(row));
    });
  }
  return csv;
}

void write_json_lines(const Predictions& predictions, const std::function<void(std::string_view)>& write) {
  constexpr std::size_t block_bytes = 1U << 16U;
  const std::string key = "distribution";
  std::function<Json(std::size_t)> form_of;
  if (predictions.distribution && !is_answered_from_draws(*predictions.distribution))
    form_of = form_writer(*predictions.distribution);
  if (form_of && std::ranges::count(predictions.columns, key, &Column::name) > 0)
    fail<ArgumentError>("with the carried columns, the result would have \"{}\" twice", key);
  std::string block;
  for (std::size_t row = 0; row < predictions.rows; ++row) {
    Json json = Json::object();
    if (form_of) json[key] = form_of(row);
    for (const Column& column : predictions.columns) json[column.name] = cell_json(column, row);
    block += dump_json(json) + "\n";
    if (block.size() > block_bytes) write(std::exchange(block, {}));
  }
  write(block);
}

}  // namespace mixden

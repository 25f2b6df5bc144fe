#include "cli/result_columns.hpp"

#include <cmath>

#include "cli/output.hpp"
#include "distributions/json_form.hpp"

namespace mixden::cli {
namespace {

detail::Json region_json(const std::vector<Interval>& region) {
  detail::Json json = detail::Json::array();
  for (const auto& [low, high] : region)
    json.push_back(detail::Json::array({detail::number_to_json(low), detail::number_to_json(high)}));
  return json;
}

}  // namespace

void write_csv(const std::vector<Column>& columns, std::size_t rows, bool with_header) {
  CsvOutput csv;
  if (with_header) {
    for (const Column& column : columns) csv.text(column.name);
    csv.end_line();
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Column& column : columns) {
      if (!column.values.defined()) {
        column.texts.empty() ? csv.text(detail::dump_json(region_json(column.regions[row])))
                             : csv.cell(column.texts[row]);
        continue;
      }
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
      if (!column.values.defined()) {
        json[column.name] = column.texts.empty() ? region_json(column.regions[row]) : detail::Json(column.texts[row]);
        continue;
      }
      const double value = column.values.at(row, column.index);
      json[column.name] = std::isnan(value) ? detail::Json() : detail::number_to_json(value);
    }
    block += detail::dump_json(json) + "\n";
    if (block.size() > block_bytes) print(std::exchange(block, {}));
  }
  print(block);
}

}  // namespace mixden::cli

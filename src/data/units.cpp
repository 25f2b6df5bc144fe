#include "data/units.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/cell_reader.hpp"
#include "data/cells.hpp"

namespace mixden::detail {
namespace {

/// A spreadsheet saves 7% as 0.07 once the cell loses its format.
void check_percentages(const ColumnCode& code, const Table& table, const Table::Column& column) {
  const bool has_signs = !first_sign(column).empty();
  const bool exceeds_one = std::ranges::any_of(column.values, [](double value) { return std::abs(value) > 1; });
  if (!has_signs && (exceeds_one || !code.exceeds_one)) return;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double size = std::abs(column.values[row]);
    if (!(size > 0 && size < 1) || !as_amount(spelling_at(column, row)).unit.empty()) continue;
    reject_cell(table, column, row,
                fmt::format("{0} could be {0}% or {1:g}%, in a column of percentages; write it with its sign",
                            column.values[row], 100 * column.values[row]));
  }
}

}  // namespace

std::string_view first_sign(const Table::Column& column) {
  for (const auto& [row, spelling] : column.spellings) {
    if (const std::string_view sign = as_amount(spelling).unit; !sign.empty()) return sign;
  }
  return {};
}

std::optional<double> measure_in(std::string_view text, std::string_view unit, const Table::Origin& origin) {
  const Amount measure = as_measure(text);
  if (unit.empty() || measure.unit != unit) return std::nullopt;
  const auto value =
      CellReader({origin.decimal, origin.told.decimal != 0, origin.separator}, {}).number(measure.digits);
  return value && measure.is_negative ? -*value : value;
}

void check_units(const ColumnCode& code, const Table& table, const Table::Column& column) {
  const std::string_view expected = code.unit.empty() ? first_sign(column) : code.unit;
  if (expected.empty()) return;
  for (const auto& [row, spelling] : column.spellings) {
    const std::string_view sign = as_amount(spelling).unit;
    if (!sign.empty() && sign != expected) {
      reject_cell(table, column, row,
                  fmt::format("\"{}\" is not in {}, as the other rows are; convert it", printable(spelling),
                              printable(expected)));
    }
    if (sign == "%" && code.unit.empty() && !code.exceeds_one) {
      reject_cell(table, column, row,
                  fmt::format("\"{}\" has a percent sign, but the model may have learnt fractions; save the column as "
                              "plain numbers",
                              printable(spelling)));
    }
  }
  if (code.unit == "%" && table.origin().separator != 0) check_percentages(code, table, column);
}

}  // namespace mixden::detail

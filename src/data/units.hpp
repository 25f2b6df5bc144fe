#pragma once

#include "data/column_code.hpp"

// Currency signs, percent signs and units of measure in a column of numbers.
namespace mixden::detail {

/// The first currency or percent sign among the column's numbers, or nothing.
std::string_view first_sign(const Table::Column& column);

/// The number in a text such as 12.5 kg, if it has this unit and is not ambiguous.
std::optional<double> measure_in(std::string_view text, std::string_view unit, const Table::Origin& origin);

/// Throws DataError for a number that is plainly, or may well be, in another unit than the training rows were.
void check_units(const ColumnCode& code, const Table& table, const Table::Column& column);

}  // namespace mixden::detail

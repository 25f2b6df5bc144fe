#pragma once

#include <optional>
#include <string_view>

namespace mixden::detail {

/// A point in time, in days since 1970 began.
struct Moment {
  /// By the clock on the wall, which is what daily and weekly habits follow.
  double local = 0;
  /// In universal time. Equal to `local` unless the text names a zone.
  double universal = 0;
  bool has_zone = false;

  bool operator==(const Moment&) const = default;
};

/// Reads the dates and times that docs/tables.md lists. `day_first` decides only between 31/01/2024 and 01/31/2024.
/// Absent unless such a day exists.
std::optional<Moment> parse_date(std::string_view text, bool day_first);

/// Quickly reads just the forms that programs write, from 2024-01-31 to 2024-01-31T18:30:00.25+01:00.
std::optional<Moment> iso_moment(std::string_view text);

/// The date that a number such as 20240131 spells, from 1900 to 2099.
std::optional<Moment> basic_date(double number);
/// The time that a spreadsheet's count of days stands for, if the count is finite.
std::optional<Moment> serial_date(double number);

/// A quick test, which is false only if `day_first` cannot matter.
bool may_depend_on_order(std::string_view text);

/// Whether a date has a form that invoice numbers and versions have as well, such as 2024-031 or 10.11.12.
bool could_be_a_code_too(std::string_view date);

}  // namespace mixden::detail

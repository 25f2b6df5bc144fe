#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/dates.hpp"

namespace mixden::detail {

/// The step from one time of a series to the next. A time that is a whole number travels as a Moment of so many days.
struct TimeGrid {
  /// `millisecond` is elapsed time. `wall_millisecond` follows the local clock across daylight saving, as shifts do.
  enum class Unit { number, millisecond, wall_millisecond, day, weekday, month };

  Unit unit = Unit::number;
  std::int64_t step = 1;

  /// The grid that suits most pairs of consecutive times. Each list has one series' times in order, and at least one
  /// list must have two.
  static TimeGrid find(std::span<const std::vector<Moment>> series, bool are_dates);

  /// Absent unless a whole number of steps leads from one to the other.
  std::optional<std::int64_t> steps_between(const Moment& from, const Moment& to) const;
  /// The time so many steps on, by the same clock. A step of months lands on `day_of_month`, or on the last day of a
  /// shorter month.
  Moment after(const Moment& from, std::int64_t steps, int day_of_month) const;

  /// The mean length of a step, in days.
  double days() const;
  /// The steps in each cycle of the calendar that people's habits follow, the shortest first; two at most.
  std::vector<int> seasons() const;
  /// Such as "3 months".
  std::string describe() const;
};

/// A day of the calendar.
struct Day {
  int year;
  int month;
  int day;
  int days_in_month;
  /// From Monday, which is 0.
  int weekday;

  /// From days since 1970.
  static Day at(double days);
};

}  // namespace mixden::detail

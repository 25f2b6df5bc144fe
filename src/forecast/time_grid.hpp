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
  /// Milliseconds pass evenly. Those of the wall follow a clock that is put forward and back, as shifts do.
  enum class Unit { number, millisecond, wall_millisecond, day, weekday, month };

  Unit unit = Unit::number;
  std::int64_t step = 1;

  /// The grid that suits most neighbours. Each list is one series' times, in order, and some list has two that differ.
  static TimeGrid find(std::span<const std::vector<Moment>> series, bool are_dates);

  /// Absent unless a whole number of steps leads from one to the other.
  std::optional<std::int64_t> steps_between(const Moment& from, const Moment& to) const;
  /// The time so many steps on, by the same clock. A month's is on `day_of_month`, or else on its last day.
  Moment after(const Moment& from, std::int64_t steps, int day_of_month) const;

  /// The mean length of a step.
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

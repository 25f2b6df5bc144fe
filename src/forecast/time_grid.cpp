#include "forecast/time_grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

#include "data/column_code.hpp"

namespace mixden::detail {
namespace {

namespace chrono = std::chrono;
using Unit = TimeGrid::Unit;

constexpr double day_milliseconds = 86'400'000;
/// Daily times that are written in another zone move by an hour when summer time begins.
constexpr double clock_slack = 1.01 / 24;
/// So that the first or last working days of months are a month apart.
constexpr int month_slack = 3;

/// Counts Monday to Friday since a Monday.
std::int64_t weekday_number(double days) {
  const double since_monday = std::floor(days) + 3;
  const double weeks = std::floor(since_monday / 7);
  return std::llround(5 * weeks + (since_monday - 7 * weeks));
}

std::optional<std::int64_t> units_between(Unit unit, const Moment& from, const Moment& to) {
  const double days = to.local - from.local;
  if (unit == Unit::number) return std::llround(days);
  if (unit == Unit::millisecond) return std::llround((to.universal - from.universal) * day_milliseconds);
  if (unit == Unit::wall_millisecond) return std::llround(days * day_milliseconds);
  if (std::abs(days - std::round(days)) > clock_slack) return std::nullopt;
  if (unit == Unit::day) return std::llround(days);
  const Day a = Day::at(from.local);
  const Day b = Day::at(to.local);
  if (unit == Unit::weekday) {
    if (a.weekday > 4 || b.weekday > 4) return std::nullopt;
    return weekday_number(to.local) - weekday_number(from.local);
  }
  const int from_the_end = (a.days_in_month - a.day) - (b.days_in_month - b.day);
  if (std::min(std::abs(a.day - b.day), std::abs(from_the_end)) > month_slack) return std::nullopt;
  return 12 * (b.year - a.year) + b.month - a.month;
}

struct Fit {
  TimeGrid grid;
  /// The neighbours that are a whole number of steps apart, and those that are one step apart.
  std::size_t even = 0;
  std::size_t adjacent = 0;
};

// The step is the commonest and not the least, so that one stray time is an error and not a finer grid full of gaps.
Fit fit_unit(Unit unit, std::span<const std::vector<Moment>> series) {
  std::map<std::int64_t, std::size_t> counts;
  for (const std::vector<Moment>& times : series) {
    for (std::size_t k = 1; k < times.size(); ++k) {
      if (const auto units = units_between(unit, times[k - 1], times[k]); units && *units > 0) ++counts[*units];
    }
  }
  Fit fit{{unit, 1}};
  for (const auto& [units, count] : counts) {
    if (count > fit.adjacent) fit = {{unit, units}, 0, count};
  }
  for (const auto& [units, count] : counts) fit.even += units % fit.grid.step == 0 ? count : 0;
  return fit;
}

}  // namespace

Day Day::at(double days) {
  // A time that is a hair before midnight has been rounded.
  const chrono::sys_days whole{chrono::days(static_cast<int>(std::floor(days + 1e-9)))};
  const chrono::year_month_day date(whole);
  const auto number = [](auto part) { return static_cast<int>(static_cast<unsigned>(part)); };
  return {static_cast<int>(date.year()), number(date.month()), number(date.day()),
          number((date.year() / date.month() / chrono::last).day()), number(chrono::weekday(whole).iso_encoding()) - 1};
}

TimeGrid TimeGrid::find(std::span<const std::vector<Moment>> series, bool are_dates) {
  if (!are_dates) return fit_unit(Unit::number, series).grid;
  const Fit even = fit_unit(Unit::millisecond, series);
  if (even.grid.days() < 1 - clock_slack) {
    const Fit wall = fit_unit(Unit::wall_millisecond, series);
    return wall.even > even.even ? wall.grid : even.grid;
  }
  const Fit days = fit_unit(Unit::day, series);
  if (days.grid.step == 1) {
    const Fit weekdays = fit_unit(Unit::weekday, series);
    const bool skips_weekends = weekdays.even == days.even && weekdays.adjacent >= days.adjacent + 2;
    return skips_weekends ? weekdays.grid : days.grid;
  }
  const Fit months = fit_unit(Unit::month, series);
  // Steps of four weeks can pass for months for a while.
  if (months.even > days.even || (months.even == days.even && months.even > 0 && days.grid.step % 7 != 0))
    return months.grid;
  return even.even > days.even ? even.grid : days.grid;
}

std::optional<std::int64_t> TimeGrid::steps_between(const Moment& from, const Moment& to) const {
  const std::optional<std::int64_t> units = units_between(unit, from, to);
  return units && *units % step == 0 ? std::optional(*units / step) : std::nullopt;
}

Moment TimeGrid::after(const Moment& from, std::int64_t steps, int day_of_month) const {
  const std::int64_t units = steps * step;
  double shift = static_cast<double>(units);
  if (unit == Unit::millisecond || unit == Unit::wall_millisecond) {
    shift /= day_milliseconds;
  } else if (unit == Unit::weekday) {
    shift += 2 * std::floor((Day::at(from.local).weekday + shift) / 5);
  } else if (unit == Unit::month) {
    const Day day = Day::at(from.local);
    const chrono::year_month start = chrono::year(day.year) / day.month;
    const chrono::year_month end = start + chrono::months(units);
    const chrono::day last = std::min(chrono::day(day_of_month), (end / chrono::last).day());
    shift = static_cast<double>((chrono::sys_days(end / last) - chrono::sys_days(start / day.day)).count());
  }
  return {from.local + shift, from.universal + shift, from.has_zone};
}

double TimeGrid::days() const {
  const auto units = static_cast<double>(step);
  if (unit == Unit::millisecond || unit == Unit::wall_millisecond) return units / day_milliseconds;
  return units * (unit == Unit::month ? days_in_year / 12 : unit == Unit::weekday ? 1.4 : 1);
}

std::vector<int> TimeGrid::seasons() const {
  std::vector<int> found;
  if (unit == Unit::number) return found;
  // 52 weeks keep the day of the week, which matters more than the last day of the year.
  const std::vector<double> cycles = unit == Unit::month ? std::vector{days_in_year}
                                     : days() < 1        ? std::vector{1.0, 7.0}
                                                         : std::vector{7.0, 364.0};
  for (const double cycle : cycles) {
    const double steps = cycle / days();
    if (steps > 1.5 && steps < 1e7 && std::abs(steps - std::round(steps)) < 1e-6)
      found.push_back(static_cast<int>(std::round(steps)));
  }
  return found;
}

std::string TimeGrid::describe() const {
  const auto counted = [](std::int64_t count, std::string_view name) {
    return fmt::format("{} {}{}", count, name, count == 1 ? "" : "s");
  };
  if (unit == Unit::number) return std::to_string(step);
  if (unit == Unit::month) return step % 12 == 0 ? counted(step / 12, "year") : counted(step, "month");
  if (unit == Unit::day) return step % 7 == 0 ? counted(step / 7, "week") : counted(step, "day");
  if (unit == Unit::weekday) return counted(step, "day") + ", from Monday to Friday";
  for (const auto& [size, name] : {std::pair{3'600'000, "hour"}, {60'000, "minute"}, {1000, "second"}}) {
    if (step % size == 0) return counted(step / size, name);
  }
  return counted(step, "millisecond");
}

}  // namespace mixden::detail

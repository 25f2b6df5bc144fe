#include "data/arrow_times.hpp"

#include <date/tz.h>

#include <chrono>
#include <cmath>
#include <optional>

#include "core/fail.hpp"
#include "data/dates.hpp"

namespace mixden::detail {
namespace {

constexpr std::int64_t day_seconds = 86'400;
/// 0000-01-01 and 9999-12-31, in days since 1970.
constexpr std::int64_t first_day = -719'528;
constexpr std::int64_t last_day = 2'932'896;

struct Parts {
  std::int64_t whole;
  std::int64_t rest;
};

/// Division that rounds down, so that the rest is not negative before 1970 either.
Parts divide(std::int64_t value, std::int64_t by) {
  return value % by < 0 ? Parts{value / by - 1, value % by + by} : Parts{value / by, value % by};
}

void add_digits(std::string& text, std::string_view before, std::int64_t value, std::size_t count) {
  text.append(before).append(count, '0');
  for (auto digit = text.rbegin(); value > 0; value /= 10) *digit++ = static_cast<char>('0' + value % 10);
}

void add_day(std::string& text, std::int64_t day) {
  const date::year_month_day parts{date::sys_days(date::days(static_cast<int>(day)))};
  add_digits(text, "", static_cast<int>(parts.year()), 4);
  add_digits(text, "-", static_cast<unsigned>(parts.month()), 2);
  add_digits(text, "-", static_cast<unsigned>(parts.day()), 2);
}

void add_clock(std::string& text, std::int64_t seconds, std::int64_t nanoseconds) {
  add_digits(text, text.empty() ? "" : " ", seconds / 3600, 2);
  add_digits(text, ":", seconds / 60 % 60, 2);
  add_digits(text, ":", seconds % 60, 2);
  if (nanoseconds == 0) return;
  add_digits(text, ".", nanoseconds, 9);
  while (text.ends_with("000")) text.resize(text.size() - 3);
}

/// The minutes ahead of universal time for a zone such as +05:30, which needs no database.
std::optional<int> fixed_offset(const std::string& zone) {
  if (zone == "UTC" || zone == "Z") return 0;
  if (!zone.starts_with('+') && !zone.starts_with('-')) return std::nullopt;
  const std::optional<Moment> midnight = parse_date("00:00" + zone, true);
  if (!midnight) return std::nullopt;
  return static_cast<int>(std::lround((midnight->local - midnight->universal) * day_seconds / 60));
}

/// The offset that holds at an instant, and from when until when. Throws std::runtime_error if it cannot be known.
auto rule_at(const std::string& zone, std::int64_t seconds) {
  const auto instant = [](std::int64_t count) { return date::sys_seconds(std::chrono::seconds(count)); };
#if __cpp_lib_chrono >= 201907L
  return std::chrono::locate_zone(zone)->get_info(instant(seconds));
#else
  // The date library reads only the changes that a zone's file lists. Some systems' files end with a formula for the
  // recent ones instead, and their summer time would never end.
  constexpr std::int64_t start_of_2024 = 1'704'067'200;
  if (date::locate_zone("Europe/Paris")->get_info(instant(start_of_2024)).offset != std::chrono::hours(1))
    throw std::runtime_error("its files are too slim");
  return date::locate_zone(zone)->get_info(instant(seconds));
#endif
}

}  // namespace

std::int64_t ticks_per_second(char unit) {
  return unit == 's' ? 1 : unit == 'm' ? 1000 : unit == 'u' ? 1'000'000 : unit == 'n' ? 1'000'000'000 : 0;
}

TimeWriter::TimeWriter(std::string_view format)
    : kind_(format[1]),
      ticks_per_second_(ticks_per_second(format[2])),
      ticks_per_day_(format[2] == 'D' ? 1 : day_seconds * ticks_per_second_),
      zone_(kind_ == 's' ? format.substr(4) : "") {
  if (const std::optional<int> offset = zone_.empty() ? 0 : fixed_offset(zone_)) {
    offset_ = *offset;
    offset_from_ = INT64_MIN;
    offset_until_ = INT64_MAX;
  }
  try {
    offset_at(0);
  } catch (const std::runtime_error&) {
    fail<DataError>("its time zone, \"{}\", cannot be read from this system's tzdata; convert it to UTC",
                    printable(zone_));
  }
}

int TimeWriter::offset_at(std::int64_t seconds) {
  if (seconds >= offset_from_ && seconds < offset_until_) return offset_;
  const auto rule = rule_at(zone_, seconds);
  offset_from_ = rule.begin.time_since_epoch().count();
  offset_until_ = rule.end.time_since_epoch().count();
  // The local mean times of the 19th century had seconds too, for which ISO 8601 has no place.
  return offset_ = static_cast<int>(date::round<std::chrono::minutes>(rule.offset).count());
}

std::string TimeWriter::operator()(std::int64_t ticks) {
  const auto no_time = [&] { return fmt::format("out of range: {}", ticks); };
  const std::int64_t universal_day = divide(ticks, ticks_per_day_).whole;
  if (universal_day < first_day || universal_day > last_day || (kind_ == 't' && universal_day != 0)) return no_time();
  std::string text;
  if (kind_ == 'd') {
    add_day(text, universal_day);
    return text;
  }
  const auto [seconds, fraction] = divide(ticks, ticks_per_second_);
  const std::int64_t offset = offset_at(seconds);
  const auto [day, clock] = divide(seconds + 60 * offset, day_seconds);
  if (day < first_day || day > last_day) return no_time();
  if (kind_ == 's') add_day(text, day);
  add_clock(text, clock, fraction * (ticks_per_second('n') / ticks_per_second_));
  if (zone_.empty()) return text;
  add_digits(text, offset < 0 ? "-" : "+", std::abs(offset) / 60, 2);
  add_digits(text, ":", std::abs(offset) % 60, 2);
  return text;
}

}  // namespace mixden::detail

#include "forecast/time_column.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "data/cells.hpp"
#include "data/column_profile.hpp"

namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;

/// The first day of the month that a number such as 202401 stands for.
std::optional<Moment> month_at(double number) { return basic_date(100 * number + 1); }

/// Whether all values look like a year and a week, as 202453 does, and span more than one year.
bool are_week_numbers(const std::vector<double>& values) {
  const auto is_week = [](double value) {
    return value > 190'000 && value < 210'000 && std::fmod(value, 100) >= 1 && std::fmod(value, 100) <= 53;
  };
  const auto [least, most] = std::ranges::minmax(values);
  return std::ranges::all_of(values, is_week) && std::floor(least / 100) != std::floor(most / 100);
}

}  // namespace

ColumnCode learn_time_code(const Table& table, const std::string& name) {
  const Table::Column& column = table.column(name);
  ColumnProfile profile;
  profile.add(table, column);
  const auto all_are = [&](auto read) {
    return std::ranges::all_of(column.values, [&](double value) { return read(value).has_value(); });
  };
  if (profile.kind() == Kind::date) return profile.code(name);
  const bool has_words = profile.kind() == Kind::category && profile.has_words();
  if (has_words || all_are(basic_date) || all_are(month_at))
    return {.name = name, .kind = Kind::date, .fill = gap_mark, .clock = ZoneClock{}};
  if (are_week_numbers(column.values)) {
    fail<DataError>("{}: the times in \"{}\" look like a year and a week; write each as a date, or as 2024-W05",
                    table.source(), printable(name));
  }
  return {.name = name, .fill = gap_mark};
}

TimeColumn::TimeColumn(const Table& table, const ColumnCode& code) : has_dates_(code.kind == Kind::date) {
  const Table::Column& column = table.column(code.name);
  times_.reserve(table.rows());
  bool has_clock = false;
  bool has_offset = false;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double value = column.values[row];
    if (is_missing(column, row)) reject_cell(table, column, row, "the time is missing");
    if (!has_dates_ && (value != std::floor(value) || std::abs(value) >= first_inexact)) {
      reject_cell(table, column, row,
                  fmt::format("\"{}\" is not a whole number of up to 15 digits, and the times are not dates. Give "
                              "dates, such as 2024-01 or 2024Q1, or number the steps",
                              printable(label_at(column, row))));
    }
    const std::optional<Moment> month = has_dates_ && !code.takes_serials ? month_at(value) : std::nullopt;
    const Moment& time = times_.emplace_back(!has_dates_ ? Moment{value, value}
                                             : month     ? *month
                                                         : code.moment_at(table, column, row));
    if (time.has_zone != times_[0].has_zone)
      reject_cell(table, column, row, "some times have a zone and some have none, so their order is in doubt");
    has_clock |= time.local != std::floor(time.local) || time.has_zone;
    has_offset |= time.local != time.universal;
  }
  if (!has_dates_ || times_.empty()) return;

  const std::string_view text = text_at(column, 0);
  form_ = has_clock                                              ? Form::clock
          : text.size() == 7 && text[4] == '-' && text[5] != 'W' ? Form::month
          : !text.empty() || code.takes_serials                  ? Form::day
          : month_at(column.values[0])                           ? Form::month_number
                                                                 : Form::day_number;
  if (text.size() > 10 && text[10] == 'T') separator_ = 'T';
  // Seasons follow the local clock of the training table, even if this table gives its times in UTC.
  is_universal_ = times_[0].has_zone && !has_offset;
  if (!is_universal_ || !code.clock) return;
  for (Moment& time : times_) time = code.clock->read(time);
}

std::optional<double> TimeColumn::number(const Moment& time) const {
  if (form_ == Form::number) return time.local;
  const Day day = Day::at(time.local);
  if (form_ == Form::month_number) return 100 * day.year + day.month;
  if (form_ == Form::day_number) return 10'000 * day.year + 100 * day.month + day.day;
  return std::nullopt;
}

std::string TimeColumn::arrow_format() const {
  if (form_ == Form::clock) return times_[0].has_zone ? "tsu:UTC" : "tsu:";
  return form_ == Form::day || form_ == Form::month ? "tdD" : "l";
}

std::string TimeColumn::text(const Moment& time) const {
  if (const std::optional<double> value = number(time)) return fmt::format("{:.0f}", *value);
  constexpr std::int64_t day_milliseconds = 86'400'000;
  const double total = std::round((is_universal_ ? time.universal : time.local) * day_milliseconds);
  const double days = std::floor(total / day_milliseconds);
  const std::int64_t rest = std::llround(total - days * day_milliseconds);
  const Day day = Day::at(days);
  std::string text = fmt::format("{:04}-{:02}", day.year, day.month);
  if (form_ == Form::month) return text;
  text += fmt::format("-{:02}", day.day);
  if (form_ == Form::day && rest == 0) return text;
  text += fmt::format("{}{:02}:{:02}:{:02}", separator_, rest / 3'600'000, rest / 60'000 % 60, rest / 1000 % 60);
  if (rest % 1000 != 0) text += fmt::format(".{:03}", rest % 1000);
  if (!time.has_zone) return text;
  if (is_universal_) return text + "Z";
  const std::int64_t minutes = std::llround((time.local - time.universal) * 1440);
  return text + fmt::format("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
}

}  // namespace mixden::detail

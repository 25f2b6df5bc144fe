#include "data/column_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <tuple>
#include <utility>

#include "core/names.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"
#include "data/dates.hpp"
#include "data/label_index.hpp"
#include "data/units.hpp"

namespace mixden::detail {
namespace {

using Column = Table::Column;

double number_at(const ColumnCode& code, const Table& table, const Column& column, std::size_t row) {
  if (std::isfinite(column.values[row])) return column.values[row];
  const std::string_view text = text_at(column, row);
  if (const std::optional<double> measure = measure_in(text, code.unit, table.origin())) return *measure;
  std::string advice;
  if (std::isinf(column.values[row])) {
    advice = ". If it marks a missing cell, name it with --missing";
  } else if (!code.unit.empty() && !as_measure(text).unit.empty()) {
    advice = fmt::format(", in a column of {}", printable(code.unit));
  } else if (!text.empty() && !looks_like_number(text)) {
    advice =
        ", in a column of numbers. If it marks a missing cell, name it with --missing; if the column holds codes, fit "
        "with --categorical";
  }
  reject_cell(table, column, row, why_not_a_number(column, row) + advice);
}

/// Whether the column's dates have the day first, if that is known. A text file must show an order itself if the
/// training file did.
std::optional<bool> order_of(const ColumnCode& code, const Table& table, const Column& column) {
  if (column.day_first) return column.day_first;
  return code.is_order_shown && table.origin().separator != 0 ? std::nullopt : code.day_first;
}

void encode_categories(const ColumnCode& code, const Table& table, double* to, std::size_t stride, Oddities& oddities) {
  const Column& column = table.column(code.name);
  const LabelIndex labels(code);
  for (std::size_t row = 0; row < column.values.size(); ++row, to += stride) {
    const auto [label, index] = labels.find(table, column, row);
    if (label.empty()) {
      ++oddities.missing;
    } else if (!index && oddities.unseen++ == 0) {
      oddities.first_unseen = label;
    }
    code.write_category(index, to);
  }
}

std::string_view cycle_name(double period) {
  return period == 1 ? "time of day" : period == 7 ? "day of the week" : "time of year";
}

/// Of an angle in whole turns, by Taylor's series. The C library's last bit depends on the processor, and a run resumes
/// only on rows with the same bits.
std::pair<double, double> sine_and_cosine(double turns) {
  const double halves = std::round(2 * turns);
  const double x = std::numbers::pi * (2 * turns - halves);
  double sine = 1;
  double cosine = 1;
  for (int n = 22; n > 0; n -= 2) {
    sine = 1 - sine * x * x * (1.0 / (n * (n + 1)));
    cosine = 1 - cosine * x * x * (1.0 / (n * (n - 1)));
  }
  const double sign = std::fmod(halves, 2) == 0 ? 1 : -1;
  return {sign * x * sine, sign * cosine};
}

}  // namespace

int ColumnCode::width() const {
  if (kind == Kind::category) return is_one_hot ? static_cast<int>(shares.size()) : 1;
  return static_cast<int>(1 + 2 * periods.size() + (has_indicator ? 1 : 0));
}

Moment ColumnCode::moment_at(const Table& table, const Column& column, std::size_t row) const {
  const double number = column.values[row];
  if (const std::optional<Moment> moment = takes_serials ? serial_date(number) : basic_date(number)) return *moment;
  const std::optional<bool> order = order_of(*this, table, column);
  const std::string_view text = text_at(column, row);
  const std::optional<Moment> moment = parse_date(text, order.value_or(true));
  if (moment && (order || !may_depend_on_order(text))) return *moment;
  const std::optional<Moment> other = parse_date(text, !order.value_or(true));
  if (!order && (moment || other) && (!moment || !other || moment == other)) return moment ? *moment : *other;
  const std::string cause =
      moment  ? "is ambiguous; settle it with --day-first or --month-first, which a model remembers from its fit"
      : other ? fmt::format("is not a date with the {} first", *order ? "day" : "month")
              : "is not a date, in a column of dates such as 2024-01-31";
  reject_cell(table, column, row, fmt::format("\"{}\" {}", printable(label_at(column, row)), cause));
}

void ColumnCode::write_gap(double* to) const {
  to[0] = fill;
  std::fill_n(to + 1, 2 * periods.size(), 0);
  if (has_indicator) to[width() - 1] = 1;
}

void ColumnCode::write_number(double value, double* to) const {
  to[0] = value;
  if (has_indicator) to[width() - 1] = 0;
}

void ColumnCode::write_moment(const Moment& given, double* to) const {
  const Moment moment = clock ? clock->read(given) : given;
  write_number(moment.universal, to);
  for (std::size_t k = 0; k < periods.size(); ++k) {
    const double days = std::fmod(moment.local, periods[k]);
    const double angle = 2 * std::numbers::pi * days / periods[k];
    // A saved run of revision 0 holds a digest of what the C library gave.
    std::tie(to[1 + 2 * k], to[2 + 2 * k]) =
        clock ? sine_and_cosine(days / periods[k]) : std::pair(std::sin(angle), std::cos(angle));
  }
}

void ColumnCode::write_category(std::optional<std::size_t> index, double* to) const {
  const std::size_t code = index.value_or(labels.size());
  if (!is_one_hot) {
    *to = static_cast<double>(code);
  } else if (code == shares.size()) {
    std::ranges::copy(shares, to);
  } else {
    std::fill_n(to, shares.size(), 0);
    to[code] = 1;
  }
}

void ColumnCode::encode_feature(const Table& table, double* to, std::size_t stride, Oddities& oddities) const {
  if (kind == Kind::category) return encode_categories(*this, table, to, stride, oddities);
  const Column& column = table.column(name);
  if (kind == Kind::number) check_units(*this, table, column);
  for (std::size_t row = 0; row < table.rows(); ++row, to += stride) {
    if (is_missing(column, row) && !std::isnan(fill)) {
      ++oddities.missing;
      write_gap(to);
      continue;
    }
    if (kind == Kind::number) {
      write_number(number_at(*this, table, column, row), to);
    } else if (const Moment moment = moment_at(table, column, row); lacks_clock_for(moment)) {
      reject_cell(table, column, row, fmt::format("\"{}\" {}", printable(label_at(column, row)), no_clock_cause));
    } else {
      write_moment(moment, to);
    }
    oddities.outside += is_outside(*to) ? 1 : 0;
  }
}

void ColumnCode::encode_target(const Table& table, double* to, std::size_t stride, Oddities& oddities) const {
  const Column& column = table.column(name);
  if (kind == Kind::number) check_units(*this, table, column);
  const LabelIndex classes(*this);
  for (std::size_t row = 0; row < table.rows(); ++row, to += stride) {
    if (is_missing(column, row) && label_at(column, row, labels).empty()) {
      ++oddities.missing;
      *to = NAN;
    } else if (kind == Kind::number) {
      *to = number_at(*this, table, column, row);
    } else if (const auto [label, index] = classes.find(table, column, row); index) {
      *to = static_cast<double>(*index);
    } else {
      reject_cell(table, column, row,
                  fmt::format("\"{}\" is not a class of the model{}; it has {}", printable(label),
                              suggestion(label, labels), list_names(labels)));
    }
  }
}

std::string ColumnCode::describe(bool as_target) const {
  if (kind == Kind::category) {
    std::vector<std::string> named = labels;
    const bool has_missing = std::erase(named, "") > 0;
    if (named.empty()) return "categories, none of which occurs twice";
    return fmt::format("{} {}: {}{}{}", named.size(), as_target ? "classes" : "categories", list_names(named, 5),
                       pools_rare() ? "; the rarer ones together" : "", has_missing ? "; missing is one more" : "");
  }
  std::string text = kind == Kind::number ? "a number" : "a date";
  if (!unit.empty()) text += fmt::format(" in {}", printable(unit));
  if (takes_serials) text += ", counted as a spreadsheet does";
  if (day_first) text += *day_first ? ", day first" : ", month first";
  for (const double period : periods)
    text += fmt::format("{} {}", period == periods[0] ? ", with its" : " and", cycle_name(period));
  return has_indicator ? text + "; where missing, the mean and an indicator" : text;
}

}  // namespace mixden::detail

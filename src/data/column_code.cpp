#include "data/column_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <unordered_map>

#include "core/text.hpp"
#include "data/cells.hpp"
#include "data/dates.hpp"
#include "data/names.hpp"

namespace mixden::detail {
namespace {

using Column = Table::Column;
using Indices = std::unordered_map<std::string_view, std::size_t>;

Indices indices_of(const std::vector<std::string>& labels) {
  Indices indices;
  for (std::size_t k = 0; k < labels.size(); ++k) indices.emplace(labels[k], k);
  return indices;
}

double number_at(const Table& table, const Column& column, std::size_t row) {
  if (std::isfinite(column.values[row])) return column.values[row];
  const std::string_view text = text_at(column, row);
  const bool is_word = !text.empty() && !looks_like_number(text);
  reject_cell(table, column, row,
              fmt::format("{}{}", why_not_a_number(column, row),
                          is_word ? ", in a column of numbers. If it marks a missing cell, name it with --missing; if "
                                    "the column holds codes, fit with --categorical"
                                  : ""));
}

Moment moment_at(const Table& table, const Column& column, std::size_t row, std::optional<bool> day_first) {
  const std::string_view text = text_at(column, row);
  const std::optional<Moment> moment = parse_date(text, day_first.value_or(true));
  if (day_first && moment) return *moment;
  const std::optional<Moment> other = parse_date(text, !day_first.value_or(true));
  if (!day_first && (moment || other) && (!moment || !other || moment == other)) return moment ? *moment : *other;
  const std::string cause = moment  ? "is ambiguous; settle it with --day-first or --month-first"
                            : other ? fmt::format("is not a date with the {} first", *day_first ? "day" : "month")
                                    : "is not a date, in a column of dates such as 2024-01-31";
  reject_cell(table, column, row, fmt::format("\"{}\" {}", printable(label_at(column, row)), cause));
}

void encode_categories(const ColumnCode& code, const Column& column, double* to, std::size_t stride,
                       Oddities& oddities) {
  const Indices indices = indices_of(code.labels);
  for (std::size_t row = 0; row < column.values.size(); ++row, to += stride) {
    const std::string label = label_at(column, row);
    const auto found = indices.find(label);
    if (label.empty()) {
      ++oddities.missing;
    } else if (found == indices.end() && oddities.unseen++ == 0) {
      oddities.first_unseen = label;
    }
    if (found == indices.end() && !code.pools_rare()) {
      std::ranges::copy(code.shares, to);
      continue;
    }
    std::fill_n(to, code.shares.size(), 0);
    to[found == indices.end() ? code.labels.size() : found->second] = 1;
  }
}

std::string_view cycle_name(double period) {
  return period == 1 ? "time of day" : period == 7 ? "day of the week" : "time of year";
}

}  // namespace

int ColumnCode::width() const {
  return static_cast<int>(kind == Kind::category ? shares.size() : 1 + 2 * periods.size() + (has_indicator ? 1 : 0));
}

void ColumnCode::encode_feature(const Table& table, double* to, std::size_t stride, Oddities& oddities) const {
  const Column& column = table.column(name);
  if (kind == Kind::category) return encode_categories(*this, column, to, stride, oddities);
  const int last = width() - 1;
  for (std::size_t row = 0; row < table.rows(); ++row, to += stride) {
    const bool is_filled = is_missing(column, row) && !std::isnan(fill);
    if (has_indicator) to[last] = is_filled ? 1 : 0;
    if (is_filled) {
      ++oddities.missing;
      to[0] = fill;
      std::fill_n(to + 1, 2 * periods.size(), 0);
    } else if (kind == Kind::number) {
      to[0] = number_at(table, column, row);
    } else {
      const Moment moment = moment_at(table, column, row, column.day_first ? column.day_first : day_first);
      to[0] = moment.universal;
      for (std::size_t k = 0; k < periods.size(); ++k) {
        const double angle = 2 * std::numbers::pi * std::fmod(moment.local, periods[k]) / periods[k];
        to[1 + 2 * k] = std::sin(angle);
        to[2 + 2 * k] = std::cos(angle);
      }
    }
  }
}

void ColumnCode::encode_target(const Table& table, double* to, std::size_t stride, Oddities& oddities) const {
  const Column& column = table.column(name);
  const Indices indices = indices_of(labels);
  for (std::size_t row = 0; row < table.rows(); ++row, to += stride) {
    if (is_missing(column, row)) {
      ++oddities.missing;
      *to = NAN;
    } else if (kind == Kind::number) {
      *to = number_at(table, column, row);
    } else if (const auto found = indices.find(label_at(column, row)); found != indices.end()) {
      *to = static_cast<double>(found->second);
    } else {
      const std::string label = label_at(column, row);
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
    return fmt::format("{} {}: {}{}{}", named.size(), as_target ? "classes" : "categories", list_names(named, 5),
                       pools_rare() ? "; the rarer ones together" : "", has_missing ? "; missing is one more" : "");
  }
  std::string text = kind == Kind::number ? "a number" : "a date";
  if (day_first) text += *day_first ? ", day first" : ", month first";
  for (const double period : periods)
    text += fmt::format("{} {}", period == periods[0] ? ", with its" : " and", cycle_name(period));
  return has_indicator ? text + "; where missing, the mean and an indicator" : text;
}

}  // namespace mixden::detail

#include "data/column_profile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/digest.hpp"
#include "data/cells.hpp"
#include "data/column_names.hpp"
#include "data/label_index.hpp"
#include "data/limits.hpp"
#include "data/units.hpp"

namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;

constexpr std::size_t numbers_compared = 256;
/// Fewer rows can be in order, or all differ, by chance.
constexpr std::size_t rows_to_judge = 20;

/// A spreadsheet's count of days, if it lies from 1970 to 2099.
std::optional<Moment> likely_serial_date(double number) {
  const std::optional<Moment> moment = serial_date(number);
  return moment && moment->local >= 0 && moment->local < 130 * days_in_year ? moment : std::nullopt;
}

/// The order of labels: numbers by their value, then texts by their bytes.
bool comes_before(const std::string& a, const std::string& b) {
  const double first = parse_number(a, '.').value_or(INFINITY);
  const double second = parse_number(b, '.').value_or(INFINITY);
  return first != second ? first < second : a < b;
}

}  // namespace

void ColumnProfile::Spread::add(double value) {
  ++count;
  least = std::min(least, value);
  most = std::max(most, value);
}

void ColumnProfile::add(const Table& table, const Table::Column& column) {
  if (column.is_categorical) return add_categories(column);
  stated_order_ = column.day_first;
  is_order_told_ = table.origin().told.day_first.has_value();
  if (sign_.empty()) sign_ = first_sign(column);
  has_leading_zero_ |= std::ranges::any_of(column.spellings, [](const auto& spelt) {
    return spelt.second.size() > 1 && spelt.second[0] == '0' && std::ranges::all_of(spelt.second, is_digit);
  });
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double value = column.values[row];
    const std::string_view text = text_at(column, row);
    if (!std::isnan(value)) {
      // Numbers are taken for dates only in text files, which have no types. Many quantities lie in the range of a
      // spreadsheet's days, so for those the column's name must suggest a date too.
      if (numbers_ == 0 && table.origin().separator != 0)
        numeric_date_ =
            likely_serial_date(value) && is_named_like_a_date(column.name) ? likely_serial_date : basic_date;
      add_number(value);
    } else if (text.empty()) {
      continue;
    } else if (looks_like_number(text)) {
      // An ambiguous or malformed number counts as a number here; encoding reports it with its line.
      add_number(INFINITY);
    } else {
      add_word(text, table.origin());
    }
  }
}

void ColumnProfile::add_categories(const Table::Column& column) {
  is_declared_ = true;
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    if (is_missing(column, row)) continue;
    ++words_;
    if (distinct_words_.size() <= max_categories) distinct_words_.insert(digest(label_at(column, row)));
  }
}

void ColumnProfile::add_number(double value) {
  if (numbers_++ < numbers_compared) distinct_numbers_.insert(value);
  are_whole_ = are_whole_ && std::isfinite(value) && value == std::floor(value);
  if (has_leading_zero_ && are_whole_ && distinct_codes_.size() <= max_categories) distinct_codes_.insert(value);
  are_rising_ = are_rising_ && value > values_.most;
  if (std::isfinite(value)) values_.add(value);
  if (!numeric_date_) return;
  const std::optional<Moment> moment = numeric_date_(value);
  add_moments(moment, moment);
  if (!moment) numeric_date_ = nullptr;
}

void ColumnProfile::add_word(std::string_view text, const Table::Origin& origin) {
  ++words_;
  if (distinct_words_.size() <= max_categories) distinct_words_.insert(digest(text));
  const std::optional<Moment> moment = parse_date(text, true);
  const std::optional<Moment> other = may_depend_on_order(text) ? parse_date(text, false) : moment;
  if (moment || other) {
    ++written_dates_;
    if (could_be_a_code_too(text)) ++(is_letter(text[0]) ? months_ : doubtful_dates_);
    return add_moments(moment, other);
  }
  const std::string_view unit = is_letter(text[0]) ? "" : as_measure(text).unit;
  if (unit_.empty()) unit_ = unit;
  if (unit.empty() || unit != unit_) return;
  ++measures_;
  if (const std::optional<double> value = measure_in(text, unit_, origin)) values_.add(*value);
}

void ColumnProfile::add_moments(std::optional<Moment> day_first, std::optional<Moment> month_first) {
  if (day_first) day_first_.add(day_first->universal);
  if (month_first) month_first_.add(month_first->universal);
  if (day_first || month_first) has_clock_ |= std::fmod((day_first ? day_first : month_first)->local, 1) != 0;
  if (day_first || month_first) zones_.add(*(day_first ? day_first : month_first));
  depends_on_order_ |= day_first != month_first;
}

bool ColumnProfile::has_dates() const {
  if (numeric_date_ && words_ == 0) return true;
  if (written_dates_ == 0 || 2 * written_dates_ < present()) return false;
  // Jan-01 to Jan-31 are the days of a month, though each could be a year's January.
  const auto year_of = [](double days) { return 1970 + (days + 1) / days_in_year; };
  const bool counts_days = year_of(day_first_.least) >= 2001 && year_of(day_first_.most) >= 2028 &&
                           year_of(day_first_.most) < 2032 && year_of(day_first_.least) < 2002;
  if (months_ == words_ && counts_days) return false;
  return doubtful_dates_ < written_dates_ || doubtful_dates_ == present();
}

/// Whether the words are numbers with one unit. A few terms such as "36 months" serve better as categories.
bool ColumnProfile::has_measures() const {
  const std::size_t distinct = distinct_words_.size();
  return 10 * measures_ > 9 * words_ && (distinct >= 10 || (distinct >= 5 && distinct == words_));
}

Kind ColumnProfile::kind() const {
  if (is_declared_) return Kind::category;
  if (has_dates()) return Kind::date;
  if (has_measures()) return Kind::number;
  // Ticket numbers and their like mix words and numbers throughout.
  if (distinct_words_.size() >= rows_to_judge && 10 * words_ >= present()) return Kind::category;
  const bool has_varied_numbers = distinct_numbers_.size() > 2 * distinct_words_.size();
  return numbers_ >= words_ || has_varied_numbers ? Kind::number : Kind::category;
}

std::string ColumnProfile::reason_to_leave_out(const std::string& name, std::size_t rows) const {
  if (present() == 0) return "it has no values";
  if (kind() == Kind::category || has_codes()) {
    const std::size_t distinct = distinct_words_.size() + (has_codes() ? distinct_codes_.size() : 0);
    const std::size_t cells = has_codes() ? present() : words_;
    const bool mostly_differ = cells >= rows_to_judge ? 2 * distinct > cells : cells >= 5 && distinct == cells;
    if (distinct > max_categories) return fmt::format("it has more than the limit of {} categories", max_categories);
    return mostly_differ ? "most of its texts differ, as identifiers and free text do" : "";
  }
  if (kind() == Kind::date || words_ > 0 || !are_whole_ || is_named_like_a_time(name)) return "";
  const bool all_differ = distinct_numbers_.size() == std::min(numbers_, numbers_compared);
  const bool counts_from_start = values_.least >= 0 && values_.most <= 2 * static_cast<double>(rows);
  const bool counts_by_one = values_.most - values_.least + 1 == static_cast<double>(numbers_);
  if (numbers_ >= rows_to_judge && are_rising_ && (counts_from_start || counts_by_one)) return "it numbers the rows";
  return numbers_ >= 5 && all_differ && is_named_like_an_identifier(name) ? "it holds identifiers" : "";
}

ColumnCode ColumnProfile::strict_code(const std::string& name) const {
  return {.name = name, .unit = has_measures() ? unit_ : sign_, .exceeds_one = values_.least < -1 || values_.most > 1};
}

ColumnCode ColumnProfile::code(const std::string& name) const {
  ColumnCode code = kind() == Kind::number ? strict_code(name) : ColumnCode{name, Kind::date};
  code.fill = gap_mark;
  if (code.kind == Kind::number) return code;
  if (is_order_told_ || (depends_on_order_ && (stated_order_ || day_first_.count != month_first_.count)))
    code.day_first = stated_order_.value_or(day_first_.count > month_first_.count);
  code.is_order_shown = code.day_first && stated_order_ && !is_order_told_;
  code.takes_serials = numeric_date_ == likely_serial_date;
  const Spread& times = code.day_first.value_or(true) ? day_first_ : month_first_;
  code.clock = zones_.clock();
  // A cycle that the rows do not go round would only be extrapolated.
  if (has_clock_) code.periods.push_back(1);
  if (times.most - times.least >= 7) code.periods.push_back(7);
  if (times.most - times.least >= 0.9 * days_in_year) code.periods.push_back(days_in_year);
  return code;
}

void LabelCounts::add(const Table& table, const Table::Column& column, std::size_t row, bool is_target) {
  const std::string label = label_at(column, row, marks_);
  if (is_target && label.empty()) return;
  ++counts_[label];
  const std::size_t limit = is_target ? max_classes : max_categories;
  if (counts_.size() <= limit) return;
  reject_cell(table, column, row,
              fmt::format("it goes past the limit of {} {}", limit, is_target ? "classes" : "categories"));
}

ColumnCode LabelCounts::code(const std::string& name, bool is_target) const {
  ColumnCode code{.name = name, .kind = Kind::category};
  // The first of the spellings of true stands for them all, and likewise for false.
  std::map<std::string, std::size_t> merged;
  std::map<bool, std::string> truths;
  for (const auto& [label, count] : counts_) {
    const std::optional<bool> truth = truth_of(label);
    merged[truth ? truths.try_emplace(*truth, label).first->second : label] += count;
  }
  for (const auto& [label, count] : merged) {
    if (is_target || count > 1) code.labels.push_back(label);
  }
  std::ranges::sort(code.labels, comes_before);
  return code;
}

}  // namespace mixden::detail

#include "data/column_profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/digest.hpp"
#include "data/cells.hpp"
#include "data/dates.hpp"
#include "data/limits.hpp"
#include "data/names.hpp"

namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;

constexpr std::size_t numbers_compared = 256;
/// Fewer rows can be in order, or all differ, by chance.
constexpr std::size_t rows_to_judge = 20;

bool is_named_like_an_identifier(const std::string& name) {
  constexpr std::array<std::string_view, 7> names{"id", "index", "row", "rowid", "rownames", "row.names", "unnamed:_0"};
  const std::string key = name_key(name);
  return std::ranges::find(names, key) != names.end() || key.ends_with("_id") || key.ends_with(".id");
}

/// Numbers by their value, then texts by their bytes.
bool comes_before(const std::string& a, const std::string& b) {
  const double first = parse_number(a, '.').value_or(INFINITY);
  const double second = parse_number(b, '.').value_or(INFINITY);
  return first != second ? first < second : a < b;
}

}  // namespace

void ColumnProfile::Spread::add(double value) {
  const auto total = static_cast<double>(++count);
  // Dividing first keeps the difference finite.
  mean += value / total - mean / total;
  least = std::min(least, value);
  most = std::max(most, value);
}

void ColumnProfile::add(const Table::Column& column, std::size_t row) {
  stated_order_ = column.day_first;
  if (!std::isnan(column.values[row])) return add_number(column.values[row]);
  const std::string_view text = text_at(column, row);
  if (text.empty()) {
    ++missing_;
  } else if (looks_like_number(text)) {
    // Encoding will say what is wrong with it.
    add_number(INFINITY);
  } else {
    add_word(text);
  }
}

void ColumnProfile::add_number(double value) {
  if (numbers_++ < numbers_compared) distinct_numbers_.insert(value);
  are_whole_ = are_whole_ && std::isfinite(value) && value == std::floor(value);
  are_rising_ = are_rising_ && value > values_.most;
  if (std::isfinite(value)) values_.add(value);
}

void ColumnProfile::add_word(std::string_view text) {
  ++words_;
  if (distinct_words_.size() <= max_categories) distinct_words_.insert(digest(text));
  const std::optional<Moment> moment = parse_date(text, true);
  const bool has_year_first = text.find_first_not_of("0123456789") == 4;
  const std::optional<Moment> other = has_year_first ? moment : parse_date(text, false);
  if (moment) day_first_.add(moment->universal);
  if (other) month_first_.add(other->universal);
  if (moment || other) has_clock_ |= std::fmod((moment ? moment : other)->local, 1) != 0;
  depends_on_order_ |= moment != other;
}

Kind ColumnProfile::kind() const {
  const std::size_t dates = std::max(day_first_.count, month_first_.count);
  if (dates > 0 && 2 * dates >= present()) return Kind::date;
  // Ticket numbers and their like mix the two throughout.
  if (distinct_words_.size() >= rows_to_judge && 10 * words_ >= present()) return Kind::category;
  const bool has_varied_numbers = distinct_numbers_.size() > 2 * distinct_words_.size();
  return numbers_ >= words_ || has_varied_numbers ? Kind::number : Kind::category;
}

std::string ColumnProfile::reason_to_leave_out(const std::string& name, std::size_t rows) const {
  if (present() == 0) return "it has no values";
  if (kind() == Kind::category) {
    const std::size_t distinct = distinct_words_.size();
    const bool mostly_differ = words_ >= rows_to_judge ? 2 * distinct > words_ : words_ >= 5 && distinct == words_;
    if (distinct > max_categories) return fmt::format("it has more than the limit of {} categories", max_categories);
    return mostly_differ ? "most of its texts differ, as identifiers and free text do" : "";
  }
  if (words_ > 0 || !are_whole_ || numbers_ < rows_to_judge) return "";
  if (are_rising_ && values_.least >= 0 && values_.most <= 2 * static_cast<double>(rows)) return "it numbers the rows";
  const bool all_differ = distinct_numbers_.size() == std::min(numbers_, numbers_compared);
  return all_differ && is_named_like_an_identifier(name) ? "it holds identifiers" : "";
}

ColumnCode ColumnProfile::code(const std::string& name) const {
  ColumnCode code{.name = name, .kind = kind(), .fill = values_.mean, .has_indicator = missing_ > 0};
  if (code.kind == Kind::number) return code;
  if (depends_on_order_ && (stated_order_ || day_first_.count != month_first_.count))
    code.day_first = stated_order_.value_or(day_first_.count > month_first_.count);
  const Spread& times = code.day_first.value_or(true) ? day_first_ : month_first_;
  code.fill = times.mean;
  // A cycle that the rows do not go round would only be extrapolated.
  if (has_clock_) code.periods.push_back(1);
  if (times.most - times.least >= 7) code.periods.push_back(7);
  if (times.most - times.least >= 0.9 * days_in_year) code.periods.push_back(days_in_year);
  return code;
}

void LabelCounts::add(const Table& table, const Table::Column& column, std::size_t row, bool is_target) {
  if (is_target && is_missing(column, row)) return;
  ++counts_[label_at(column, row)];
  const std::size_t limit = is_target ? max_classes : max_categories;
  if (counts_.size() <= limit) return;
  reject_cell(table, column, row,
              fmt::format("it goes past the limit of {} {}", limit, is_target ? "classes" : "categories"));
}

ColumnCode LabelCounts::code(const std::string& name, bool is_target) const {
  ColumnCode code{.name = name, .kind = Kind::category};
  std::size_t total = 0;
  for (const auto& [label, count] : counts_) {
    code.labels.push_back(label);
    total += count;
  }
  if (!is_target && code.labels.size() > max_own_inputs) {
    std::ranges::sort(code.labels, {}, [&](const std::string& label) {
      return std::pair<std::size_t, std::string_view>(total - counts_.at(label), label);
    });
    code.labels.resize(max_own_inputs);
  }
  std::ranges::sort(code.labels, comes_before);
  if (is_target) return code;
  std::size_t rest = total;
  for (const std::string& label : code.labels) {
    rest -= counts_.at(label);
    code.shares.push_back(static_cast<double>(counts_.at(label)) / static_cast<double>(total));
  }
  if (rest > 0) code.shares.push_back(static_cast<double>(rest) / static_cast<double>(total));
  return code;
}

}  // namespace mixden::detail

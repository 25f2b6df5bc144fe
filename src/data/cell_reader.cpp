#include "data/cell_reader.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "core/names.hpp"
#include "data/cells.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t longest_code = 15;

/// Most cells are a few digits with a sign and a mark. The digits and the power of ten are then exact in float64, so
/// one division rounds correctly (Clinger, 1990). NaN for anything else.
double short_number(std::string_view text, char decimal) {
  static constexpr std::array powers{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  static constexpr std::array signs{1.0, -1.0};
  if (text.empty() || text.size() > powers.size()) return NAN;
  const char* const end = text.data() + text.size();
  const int negative = text[0] == '-' ? 1 : 0;
  const char* const begin = text.data() + negative;
  const char* at = begin;
  std::int64_t digits = 0;
  for (; at != end && is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
  if (at == begin) return NAN;
  if (at == end) return signs[negative] * static_cast<double>(digits);
  if (*at != decimal || decimal == 0) return NAN;
  const double power = powers[end - ++at];
  for (; at != end && is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
  return at == end ? signs[negative] * static_cast<double>(digits) / power : NAN;
}

/// A quick test for the usual words and dates, which spares them the search for a number.
bool is_plainly_text(std::string_view text) {
  if (!is_letter(text[0])) return text.size() > 7 && text[4] == '-' && text[7] == '-';
  const bool may_be_money =
      text.size() > 2 && (text[1] == '$' || text[2] == '$' || (is_capital(text[2]) && is_digit(text.back())));
  return text[0] != 'i' && text[0] != 'I' && !may_be_money;
}

bool has_leading_zero(std::string_view text) { return text[0] == '0' && text.size() > 1 && is_digit(text[1]); }

/// Whether a bare number could be a code that its value does not tell, as 007, 1.10 and 12E3 could. Long fractions, and
/// those with an exponent, are measurements.
bool could_be_a_code(std::string_view text, char decimal) {
  if (has_leading_zero(text)) return true;
  if (text.size() > longest_code) return false;
  bool has_fraction = false;
  for (const char c : text) {
    if (c == 'e' || c == 'E') return !has_fraction;
    has_fraction |= c == decimal;
  }
  return has_fraction && text.back() == '0';
}

/// Records the spelling of the last cell if it could be a code. A decimal comma becomes a point, so that a code is the
/// same in files of either mark.
void keep_code(std::string_view text, char decimal, Table::Column& column) {
  if (!could_be_a_code(text, decimal)) return;
  std::string& spelling = column.spellings.emplace_back(column.values.size() - 1, text).second;
  if (decimal == ',') std::ranges::replace(spelling, ',', '.');
}

/// Whether a number has nothing but digits, the decimal mark, a minus and an exponent.
bool is_bare(std::string_view text, char decimal) {
  const auto belongs = [=](char c) {
    return is_digit(c) || c == decimal || c == '-' || c == '+' || c == 'e' || c == 'E';
  };
  return text.front() != '+' && text.back() != '-' && std::ranges::all_of(text, belongs);
}

/// Whether the text is a whole number whose digits float64 cannot hold.
bool is_too_long(double value, std::string_view text) {
  return std::abs(value) >= first_inexact && std::all_of(text.begin() + (text[0] == '-' ? 1 : 0), text.end(), is_digit);
}

}  // namespace

CellReader::CellReader(Marks marks, std::vector<std::string> missing) : marks_(marks), missing_(std::move(missing)) {
  for (const std::string& mark : missing_) missing_numbers_.push_back(number_of_mark(mark, marks.decimal));
}

bool CellReader::is_marked(double value) const { return std::ranges::count(missing_numbers_, value) > 0; }

bool CellReader::add(std::string_view text, Table::Column& column) {
  double value = short_number(text, marks_.decimal);
  const bool is_short = !std::isnan(value);
  if (!is_short && !text.empty() && marks_.decimal == '.' && !is_plainly_text(text)) {
    const char* const end = text.data() + text.size();
    if (std::from_chars(end - text.size(), end, value).ptr != end) value = NAN;
  }
  if (!(std::abs(value) < first_inexact) || (!missing_.empty() && is_marked(value))) return add_slowly(text, column);
  column.values.push_back(value);
  // This quick test spares most numbers the closer look of `keep_code`.
  if (has_leading_zero(text) || (is_short ? text.back() == '0' : text.size() <= longest_code))
    keep_code(text, marks_.decimal, column);
  return false;
}

std::optional<double> CellReader::number(std::string_view text) {
  const Amount amount = as_amount(text);
  const std::string_view digits = amount.digits;
  if (marks_.decimal == 0 && std::ranges::any_of(digits, [](char c) { return c == '.' || c == ','; })) {
    marks_.decimal = decimal_mark_shown(text, marks_.separator);
    // Semicolons come from countries where 1.234 is over a thousand.
    if (marks_.decimal == 0 && marks_.separator != ';' && digits.find(',') == std::string_view::npos &&
        is_number(digits))
      marks_.decimal = '.';
    if (marks_.decimal == 0) return std::nullopt;
  }
  const bool has_comma = marks_.decimal == ',';
  const std::optional<double> value = parse_number(digits, has_comma ? ',' : '.');
  if (!value) return std::nullopt;
  const bool may_be_grouped = digits.size() > 4 && digits[digits.size() - 4] == (has_comma ? '.' : ',');
  if (may_be_grouped && !marks_.is_certain && is_ambiguous(digits) &&
      decimal_mark_shown(text, marks_.separator) != marks_.decimal) {
    return std::nullopt;
  }
  return amount.is_negative ? -*value : *value;
}

bool CellReader::add_slowly(std::string_view text, Table::Column& column) {
  text = trimmed(text);
  const std::size_t row = column.values.size();
  column.values.push_back(NAN);
  if (text.empty() || std::ranges::count(missing_, text) > 0) return false;
  // The full-width digits and signs of East Asian keyboards begin with these bytes.
  const std::optional<double> value = is_plainly_text(text)          ? std::nullopt
                                      : text.starts_with("\xEF\xBC") ? number(name_key(text))
                                                                     : number(text);
  // A mark such as -999 also stands for -999.0.
  if (value && is_marked(*value)) return false;
  if (value) column.values.back() = *value;
  if (value ? is_too_long(*value, text) : !is_missing_mark(text)) {
    column.texts.resize(row);
    column.texts.emplace_back(text);
    return true;
  }
  if (value && is_bare(text, marks_.decimal)) {
    keep_code(text, marks_.decimal, column);
  } else {
    column.spellings.emplace_back(row, text);
  }
  return false;
}

}  // namespace mixden::detail

#include "data/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/names.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view narrow_space = "\xE2\x80\xAF";
constexpr std::string_view minus_sign = "\xE2\x88\x92";
constexpr std::array<std::string_view, 5> spaces{" ", "\t", "\n", no_break_space, narrow_space};

/// From here on, float64 cannot tell every whole number from the next.
constexpr double first_inexact = 0x1p53;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
std::size_t leading_digits(std::string_view text) { return std::ranges::find_if_not(text, is_digit) - text.begin(); }

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Takes the digits before the decimal mark from `text` to `to`. Groups must be threes, with one mark between them.
char* take_whole_part(std::string_view& text, char decimal, char* to) {
  const std::size_t first = leading_digits(text);
  const bool may_group = first >= 1 && first <= 3 && text[0] != '0';
  to = std::copy_n(text.begin(), first, to);
  text.remove_prefix(first);
  if (!may_group || text.size() < 4 || text[0] == decimal) return to;
  for (const std::string_view mark : {std::string_view(decimal == '.' ? "," : "."), std::string_view(" "),
                                      std::string_view("'"), no_break_space, narrow_space}) {
    if (!text.starts_with(mark)) continue;
    for (; text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3; text.remove_prefix(mark.size() + 3))
      to = std::copy_n(text.data() + mark.size(), 3, to);
    break;
  }
  return to;
}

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
  const char first = static_cast<char>(text[0] | ('a' - 'A'));
  return (first >= 'a' && first <= 'z' && first != 'i') || (text.size() > 7 && text[4] == '-' && text[7] == '-');
}

bool is_ambiguous(std::string_view text) {
  const std::optional<double> point = parse_number(text, '.');
  const std::optional<double> comma = parse_number(text, ',');
  return point && comma && *point != *comma;
}

std::string_view without_unit(std::string_view text) {
  for (const std::string_view sign : {"%", "$", "€", "£", "¥"}) {
    if (take_prefix(text, sign) || take_suffix(text, sign)) break;
  }
  return trimmed(text);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : spaces) {
      take_prefix(text, space);
      take_suffix(text, space);
    }
  }
  return text;
}

bool is_missing_mark(std::string_view text) {
  if (text.size() > 4) return false;
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  // "Na" is sodium.
  constexpr std::array<std::string_view, 8> marks{"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null"};
  return text != "Na" && std::ranges::find(marks, lower) != marks.end();
}

std::optional<double> parse_number(std::string_view text, char decimal) {
  // The largest float64 has 309 digits.
  std::array<char, 400> plain;
  if (text.empty() || text.size() >= plain.size()) return std::nullopt;
  char* to = plain.data();
  if (!take_prefix(text, "+") && (take_prefix(text, "-") || take_prefix(text, minus_sign))) *to++ = '-';
  if (text.empty() || !(is_digit(text[0]) || text[0] == decimal || text[0] == 'i' || text[0] == 'I'))
    return std::nullopt;
  to = take_whole_part(text, decimal, to);
  for (const char c : text) {
    if (c == '.' && decimal != '.') return std::nullopt;
    *to++ = c == decimal ? '.' : c;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), to, value);
  return error == std::errc() && end == to ? std::optional(value) : std::nullopt;
}

char decimal_mark_of(std::string_view text) {
  const bool point = parse_number(text, '.').has_value();
  if (point == parse_number(text, ',').has_value()) return 0;
  return point ? '.' : ',';
}

bool looks_like_number(std::string_view text) { return is_number(without_unit(text)); }

CellReader::CellReader(Marks marks, std::vector<std::string> missing)
    : marks_(marks), missing_(std::move(missing)), decimal_(marks.given != 0 ? marks.given : marks.found) {}

bool CellReader::add(std::string_view text, Table::Column& column) {
  double value = short_number(text, decimal_);
  if (std::isnan(value) && !text.empty() && decimal_ == '.' && !is_plainly_text(text)) {
    const char* const end = text.data() + text.size();
    if (std::from_chars(end - text.size(), end, value).ptr != end) value = NAN;
  }
  if (!(std::abs(value) < first_inexact) || !missing_.empty()) return add_slowly(text, column);
  column.values.push_back(value);
  return false;
}

std::optional<double> CellReader::number(std::string_view text) {
  if (decimal_ == 0 && std::ranges::any_of(text, [](char c) { return c == '.' || c == ','; })) {
    decimal_ = decimal_mark_of(text);
    if (decimal_ == 0 && marks_.presumes_point && text.find(',') == std::string_view::npos && is_number(text))
      decimal_ = '.';
    if (decimal_ == 0) return std::nullopt;
  }
  const std::optional<double> value = parse_number(text, decimal_ == ',' ? ',' : '.');
  const bool may_be_grouped = value && text.size() > 4 && text[text.size() - 4] == (decimal_ == ',' ? '.' : ',');
  return may_be_grouped && marks_.given == 0 && is_ambiguous(text) ? std::nullopt : value;
}

bool CellReader::add_slowly(std::string_view text, Table::Column& column) {
  text = trimmed(text);
  const bool is_marked = std::ranges::find(missing_, text) != missing_.end();
  const std::optional<double> value = is_marked || text.empty() || is_plainly_text(text) ? std::nullopt : number(text);
  // A mark such as -999 also stands for -999.0.
  const bool is_lost =
      value ? std::ranges::any_of(missing_, [&](const std::string& mark) { return parse_number(mark, '.') == value; })
            : is_marked || is_missing_mark(text);
  column.values.push_back(value && !is_lost ? *value : NAN);
  if (is_lost || (value && (std::abs(*value) < first_inexact || leading_digits(text) < text.size()))) return false;
  column.texts.resize(column.values.size() - 1);
  column.texts.emplace_back(text);
  return true;
}

Table without_marks(const Table& table, const std::vector<std::string>& marks) {
  std::vector<Table::Column> columns = table.columns();
  for (const std::string& mark : marks) {
    const double number = parse_number(mark, '.').value_or(NAN);
    for (Table::Column& column : columns) {
      std::ranges::replace(column.values, number, NAN);
      std::ranges::replace(column.texts, mark, "");
    }
  }
  return {std::move(columns), table.origin()};
}

std::string label_at(const Table::Column& column, std::size_t row) {
  if (const std::string_view text = text_at(column, row); !text.empty()) return composed(text);
  // Adding 0 turns −0 into 0.
  return std::isnan(column.values[row]) ? "" : fmt::format("{}", column.values[row] + 0.0);
}

void reject_cell(const Table& table, const Table::Column& column, std::size_t row, std::string_view cause) {
  fail<DataError>("{}, column \"{}\": {}", table.place(row), printable(column.name), cause);
}

std::string why_not_a_number(const Table::Column& column, std::size_t row) {
  if (is_missing(column, row)) return "the cell is empty or marked as missing; it needs a number";
  const std::string text = printable(label_at(column, row));
  if (!std::isnan(column.values[row])) return fmt::format("{} is not a finite number", text);
  if (is_ambiguous(text)) {
    return fmt::format("\"{}\" is ambiguous: it is {} with --decimal point and {} with --decimal comma", text,
                       *parse_number(text, '.'), *parse_number(text, ','));
  }
  if (const char mark = decimal_mark_of(text); mark != 0) {
    return fmt::format("\"{0}\" is a number only with --decimal {1}, and the table is not read with that mark", text,
                       mark == '.' ? "point" : "comma");
  }
  if (looks_like_number(text)) return fmt::format("\"{}\" has a unit; save the column as plain numbers", text);
  return fmt::format("\"{}\" is not a finite number", text);
}

}  // namespace mixden::detail

#include "core/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/names.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view narrow_space = "\xE2\x80\xAF";
constexpr std::string_view minus_sign = "\xE2\x88\x92";
constexpr std::array<std::string_view, 5> spaces{" ", "\t", "\n", no_break_space, narrow_space};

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
  // India has twos before the last three, as in 12,34,567.
  for (; decimal == '.' && first < 3 && text.size() > 6 && text[0] == ',' && leading_digits(text.substr(1)) == 2 &&
         text[3] == ',';
       text.remove_prefix(3))
    to = std::copy_n(text.data() + 1, 2, to);
  for (const std::string_view mark : {std::string_view(decimal == '.' ? "," : "."), std::string_view(" "),
                                      std::string_view("'"), no_break_space, narrow_space}) {
    if (!text.starts_with(mark)) continue;
    for (; text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3; text.remove_prefix(mark.size() + 3))
      to = std::copy_n(text.data() + mark.size(), 3, to);
    break;
  }
  return to;
}

bool is_unit_sign(std::string_view text) {
  // Letters before a dollar sign tell the country, as in R$ and US$.
  if (text.ends_with('$')) return std::all_of(text.begin(), text.end() - 1, is_capital);
  constexpr std::array<std::string_view, 14> codes{"AUD", "BRL", "CAD", "CHF", "CNY", "DKK", "EUR",
                                                   "GBP", "INR", "JPY", "NOK", "PLN", "SEK", "USD"};
  return text == "%" || is_currency_sign(text) ||
         (text.size() == 3 && is_capital(text[0]) && std::ranges::count(codes, text) > 0);
}

/// Takes a currency or percent sign off either end.
std::string_view take_unit_sign(std::string_view& text) {
  constexpr std::size_t longest = 3;
  for (std::size_t size = std::min(longest, text.size()); size > 0; --size) {
    const std::string_view front = text.substr(0, size);
    const std::string_view back = text.substr(text.size() - size);
    if (is_unit_sign(front) && take_prefix(text, front)) return front;
    if (is_unit_sign(back) && take_suffix(text, back)) return back;
  }
  return {};
}

bool take_brackets(std::string_view& text) {
  return text.ends_with(')') && take_prefix(text, "(") && take_suffix(text, ")");
}

}  // namespace

std::size_t leading_digits(std::string_view text) { return std::ranges::find_if_not(text, is_digit) - text.begin(); }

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

bool is_ambiguous(std::string_view text) {
  const std::optional<double> point = parse_number(text, '.');
  const std::optional<double> comma = parse_number(text, ',');
  return point && comma && *point != *comma;
}

Amount as_amount(std::string_view text) {
  Amount amount{text};
  std::string_view& rest = amount.digits;
  int signs = 0;
  for (std::size_t before = 0; !rest.empty() && rest.size() != before; rest = trimmed(rest)) {
    before = rest.size();
    if (is_digit(rest.front()) && is_digit(rest.back())) break;
    if (take_prefix(rest, "-") || take_prefix(rest, minus_sign) || take_suffix(rest, "-") || take_brackets(rest)) {
      amount.is_negative = true;
      ++signs;
    } else if (take_prefix(rest, "+")) {
      ++signs;
    } else if (amount.unit.empty()) {
      amount.unit = take_unit_sign(rest);
    }
  }
  if (signs > 1) return {};
  // A spreadsheet's accounting format shows 0 as a dash beside the currency.
  const bool is_dash = rest.empty() && amount.is_negative && !amount.unit.empty() && amount.unit != "%";
  return is_dash ? Amount{"0", amount.unit} : amount;
}

Amount as_measure(std::string_view text) {
  constexpr std::size_t longest = 12;
  const bool is_negative = take_prefix(text, "-") || take_prefix(text, minus_sign);
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,' "), text.size());
  const Amount amount{trimmed(text.substr(0, end)), trimmed(text.substr(end)), is_negative};
  const bool is_word = !amount.unit.empty() && (is_letter(amount.unit[0]) || !is_ascii(amount.unit.substr(0, 1)));
  return is_word && amount.unit.size() <= longest && is_number(amount.digits) ? amount : Amount{};
}

char decimal_mark_shown(std::string_view text, char separator) {
  if (std::ranges::none_of(text, [](char c) { return c == '.' || c == ','; })) return 0;
  const Amount amount = as_amount(text);
  if (const char mark = decimal_mark_of(amount.digits); mark != 0) return mark;
  // The countries that put these signs in front group thousands with commas.
  constexpr std::array<std::string_view, 5> currencies{"$", "£", "¥", "₹", "₩"};
  const bool leads = std::ranges::count(currencies, amount.unit) > 0 && amount.unit.data() < amount.digits.data();
  return leads && separator != ';' && text.find(',') != std::string_view::npos && is_number(amount.digits) ? '.' : 0;
}

}  // namespace mixden::detail

#pragma once

#include <optional>
#include <string_view>

// The ways in which people write a number.
namespace mixden::detail {

/// From here on, float64 cannot tell every whole number from the next.
inline constexpr double first_inexact = 0x1p53;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_letter(char c) { return is_capital(c) || (c >= 'a' && c <= 'z'); }
std::size_t leading_digits(std::string_view text);

/// The text without the spaces around it, no-break spaces included.
std::string_view trimmed(std::string_view text);

/// The number that a text spells with this decimal mark. Digits may be grouped in threes.
std::optional<double> parse_number(std::string_view text, char decimal);

/// Whether the text is a number with either decimal mark.
inline bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

/// The only decimal mark with which the text is a number, or 0.
char decimal_mark_of(std::string_view text);

/// Whether the two decimal marks make different numbers of the text, as they do of 1,234.
bool is_ambiguous(std::string_view text);

/// The parts of a text such as -$5, (1,200 €), 7% or 12-. The parts are views into that text.
struct Amount {
  /// What is left when the other parts are taken off. It need not be a number.
  std::string_view digits;
  /// A currency or percent sign, a unit of measure, or nothing.
  std::string_view unit{};
  bool is_negative = false;
};

Amount as_amount(std::string_view text);
/// The parts of a text such as 12.5 kg. They are empty unless the text is a number followed by a short word.
Amount as_measure(std::string_view text);

/// Whether the text is an amount with either decimal mark.
inline bool looks_like_number(std::string_view text) { return is_number(as_amount(text).digits); }

/// The decimal mark that a cell shows its file to have, or 0. `separator` is that of the file's fields.
char decimal_mark_shown(std::string_view text, char separator);

}  // namespace mixden::detail

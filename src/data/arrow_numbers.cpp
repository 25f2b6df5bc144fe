#include "data/arrow_numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "core/numbers.hpp"

namespace mixden::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

/// A number that is not negative, with its lowest word first.
using Words = std::array<std::uint32_t, 8>;

/// The magnitude of an integer in two's complement, and whether it is negative.
std::pair<Words, bool> integer_at(const char* stored, std::size_t bytes) {
  const bool is_negative = static_cast<signed char>(stored[bytes - 1]) < 0;
  Words words;
  words.fill(is_negative ? UINT32_MAX : 0);
  std::memcpy(words.data(), stored, bytes);
  bool carries = true;
  for (std::size_t k = 0; is_negative && k < words.size(); ++k) {
    words[k] = ~words[k] + (carries ? 1 : 0);
    carries = carries && words[k] == 0;
  }
  return {words, is_negative};
}

std::string digits_of(Words words) {
  constexpr std::uint64_t billion = 1'000'000'000;
  std::string digits;
  while (words != Words{}) {
    std::uint64_t rest = 0;
    for (std::size_t k = words.size(); k-- > 0;) {
      const std::uint64_t part = (rest << 32U) | words[k];
      words[k] = part / billion;
      rest = part % billion;
    }
    digits.insert(0, fmt::format("{:0{}}", rest, words == Words{} ? 1 : 9));
  }
  return digits;
}

}  // namespace

double half_value(std::uint16_t bits) {
  const auto exponent = static_cast<int>((bits / 1024U) % 32U);
  const unsigned fraction = bits % 1024U;
  const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >= 0x8000U ? -size : size;
}

std::optional<DecimalType> DecimalType::of(std::string_view format) {
  if (!format.starts_with("d:")) return std::nullopt;
  std::array fields{0, 0, 128};
  const char* const end = format.data() + format.size();
  // `at` points to the colon or comma before the next field.
  const char* at = &format[1];
  for (int& field : fields) {
    if (at != end) at = std::from_chars(at + 1, end, field).ptr;
  }
  const auto [precision, scale, bits] = fields;
  const bool is_valid = at == end && precision > 0 && scale > -200 && scale < 200 &&
                        (bits == 32 || bits == 64 || bits == 128 || bits == 256);
  return is_valid ? std::optional(DecimalType{scale, static_cast<std::size_t>(bits / 8)}) : std::nullopt;
}

double DecimalType::value(const char* stored) const {
  const auto [words, is_negative] = integer_at(stored, bytes);
  const double low = std::ldexp(words[1], 32) + words[0];
  constexpr int last_exact_power = 22;
  if (low < first_inexact && std::count(words.begin() + 2, words.end(), 0) == 6 && scale >= 0 &&
      scale <= last_exact_power) {
    // Both numbers are exact, so the division rounds correctly.
    double power = 1;
    for (int k = 0; k < scale; ++k) power *= 10;
    return (is_negative ? -low : low) / power;
  }
  // A longer decimal is rounded correctly only by parsing its digits.
  const std::string digits = text(stored);
  double nearest = NAN;
  std::from_chars(digits.data(), digits.data() + digits.size(), nearest);
  return nearest;
}

std::string DecimalType::text(const char* stored) const {
  const auto [words, is_negative] = integer_at(stored, bytes);
  std::string digits = fmt::format("{:0>{}}", digits_of(words), std::max(scale, 0) + 1);
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  if (scale < 0 && words != Words{}) digits.append(-scale, '0');
  return is_negative ? '-' + digits : digits;
}

}  // namespace mixden::detail

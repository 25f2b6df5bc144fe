#include "core/names.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <utility>

#include "core/text.hpp"

namespace mixden::detail {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// The text under utf8proc's mapping with these options. Text that is not UTF-8 stays as it is.
std::string mapped(std::string_view text, unsigned options) {
  // Ordering a run of accents takes quadratic time, and no name or category is this long.
  constexpr std::size_t longest = 4096;
  if (text.size() > longest || is_ascii(text)) return std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(bytes_of(text), std::ssize(text), &result,
                                 static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<char, void (*)(void*)> owned(reinterpret_cast<char*>(result), std::free);
  return size < 0 ? std::string(text) : std::string(owned.get(), size);
}

/// The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

bool is_ascii(std::string_view text) {
  // Without an early exit the loop is vectorised.
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 0x80;
}

std::size_t utf8_length(std::string_view text) {
  // Most of most tables is ASCII, which is quicker to check a stretch at a time.
  constexpr std::size_t stretch = 32;
  std::size_t at = is_ascii(text) ? text.size() : 0;
  while (at < text.size()) {
    const std::size_t end = std::min(text.size(), at + stretch);
    if (is_ascii(text.substr(at, stretch))) at = end;
    while (at < end) {
      utf8proc_int32_t character = 0;
      const bool is_plain = static_cast<unsigned char>(text[at]) < 0x80;
      const auto size = is_plain ? 1 : utf8proc_iterate(bytes_of(text) + at, std::ssize(text) - at, &character);
      if (size <= 0) return at;
      at += size;
    }
  }
  return at;
}

bool is_currency_sign(std::string_view text) {
  utf8proc_int32_t character = 0;
  return !text.empty() && utf8proc_iterate(bytes_of(text), std::ssize(text), &character) == std::ssize(text) &&
         utf8proc_category(character) == UTF8PROC_CATEGORY_SC;
}

std::string composed(std::string_view text) { return mapped(text, 0); }

std::string name_key(std::string_view name) {
  std::string key;
  bool after_space = false;
  for (const char c : mapped(name, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE)) {
    if (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
      after_space = !key.empty();
      continue;
    }
    if (std::exchange(after_space, false)) key += '_';
    key += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return key;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& choices) {
  constexpr std::size_t longest = 100;
  const std::string wanted = name_key(typed.substr(0, longest));
  const std::size_t too_far = (wanted.size() + 1) / 4 + (wanted.size() > 4 ? 2 : 1);
  std::size_t least = too_far + 1;
  const std::string* best = nullptr;
  for (const std::string& choice : choices) {
    const std::string key = name_key(std::string_view(choice).substr(0, longest));
    std::size_t distance = edit_distance(wanted, key);
    // A choice that contains what was typed, such as a name with its unit, ranks after any close misspelling.
    if (distance >= too_far) distance = wanted.size() >= 3 && key.find(wanted) != std::string::npos ? too_far : least;
    if (distance >= least) continue;
    least = distance;
    best = &choice;
  }
  return best ? fmt::format(" (did you mean \"{}\"?)", printable(*best)) : "";
}

}  // namespace mixden::detail

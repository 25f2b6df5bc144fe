#include "data/column_names.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/names.hpp"
#include "core/numbers.hpp"

namespace mixden::detail {
namespace {

/// The words of a name, in lower case. A word ends at any other character than a letter, or at a capital after a small
/// letter.
std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : name) {
    const bool starts = !is_letter(before) || (before >= 'a' && c <= 'Z');
    if (is_letter(c) && starts) words.emplace_back();
    if (is_letter(c)) words.back() += c;
    before = c;
  }
  std::ranges::transform(words, words.begin(), name_key);
  return words;
}

}  // namespace

bool is_named_like_an_identifier(const std::string& name) {
  constexpr std::array<std::string_view, 6> names{"index", "row", "rowid", "rownames", "row.names", "unnamed:_0"};
  const std::vector<std::string> words = words_of(name);
  return std::ranges::count(names, name_key(name)) > 0 || (!words.empty() && words.back() == "id");
}

bool is_named_like_a_date(const std::string& name) {
  constexpr std::array<std::string_view, 5> names{"datum", "day", "month", "time", "timestamp"};
  const std::string key = name_key(name);
  return std::ranges::count(names, key) > 0 || key.starts_with("date") || key.ends_with("_date") ||
         key.ends_with("_at") || name.ends_with("Date");
}

bool is_named_like_a_time(const std::string& name) {
  constexpr std::array<std::string_view, 17> units{"t",    "time",   "timestamp", "date",    "second", "minute",
                                                   "hour", "day",    "week",      "quarter", "month",  "year",
                                                   "step", "period", "cycle",     "epoch",   "age"};
  return std::ranges::any_of(words_of(name), [&](std::string_view word) {
    if (word.size() > 2 && word.ends_with('s')) word.remove_suffix(1);
    return std::ranges::count(units, word) > 0;
  });
}

}  // namespace mixden::detail

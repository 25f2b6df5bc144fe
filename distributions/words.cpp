#include "distributions/words.hpp"

#include <algorithm>
#include <charconv>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden::detail {
namespace {

template <class T>
T parse(std::string_view word) {
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) {
    fail<DataError>("\"{}\" stands where a number belongs", leading_bytes(word, 60));
  }
  return value;
}

}  // namespace

std::string_view Words::next() {
  const std::string_view word = rest_.substr(0, rest_.find(' '));
  rest_.remove_prefix(std::min(rest_.size(), word.size() + 1));
  return word;
}

int Words::count() {
  const int value = index(1 << 30);
  if (value == 0) fail<DataError>("a count is 0; it must be positive");
  return value;
}

int Words::index(int bound) {
  const int value = parse<int>(next());
  if (value < 0 || value >= bound) fail<DataError>("{} stands where a number from 0 to {} belongs", value, bound - 1);
  return value;
}

double Words::number() { return parse<double>(next()); }

}  // namespace mixden::detail

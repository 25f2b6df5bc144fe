#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mixden::detail {

/// How many of Arrow's time unit s, m, u or n make a second; 0 for any other letter.
std::int64_t ticks_per_second(char unit);

/// Writes Arrow's dates, times and timestamps as ISO 8601 does, which is how a table holds them. Nothing is rounded.
class TimeWriter {
 public:
  /// `format` is Arrow's: "td", "tt" or "ts", a unit, and for a timestamp a colon and its zone. Throws DataError for a
  /// zone that the system does not know.
  explicit TimeWriter(std::string_view format);

  std::string operator()(std::int64_t ticks);

 private:
  /// The zone's offset at an instant, in minutes ahead of universal time.
  int offset_at(std::int64_t seconds);

  char kind_;
  std::int64_t ticks_per_second_;
  std::int64_t ticks_per_day_;
  std::string zone_;
  /// The last offset looked up, and the span of seconds in which it holds. A look-up takes far longer than writing a
  /// time.
  int offset_ = 0;
  std::int64_t offset_from_ = 0;
  std::int64_t offset_until_ = 0;
};

}  // namespace mixden::detail

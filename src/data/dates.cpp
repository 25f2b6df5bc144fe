#include "data/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>

// strptime is no help here: it follows the locale, and takes 31 February.
namespace mixden::detail {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {
    for (char& c : text_) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }

  bool is_done() const { return at_ == text_.size(); }
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  bool take(std::string_view word) {
    if (text_.compare(at_, word.size(), word) != 0) return false;
    at_ += word.size();
    return true;
  }

  /// The character taken, or 0.
  char take_any(std::string_view marks) { return marks.find(peek()) == std::string_view::npos ? '\0' : text_[at_++]; }

  std::size_t digits() const {
    std::size_t count = 0;
    while (peek(count) >= '0' && peek(count) <= '9') ++count;
    return count;
  }

  /// −1 unless it has between `least` and `most` digits.
  int number(std::size_t least, std::size_t most) {
    const std::size_t count = digits();
    return count >= least && count <= most ? take_digits(count) : -1;
  }

  int take_digits(std::size_t count) {
    int value = 0;
    while (count-- > 0) value = 10 * value + (text_[at_++] - '0');
    return value;
  }

  /// From 1, or −1.
  int month_name() {
    constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
    for (int k = 0; k < 12; ++k) {
      if (take(names[k]) || take(names[k].substr(0, 3))) return k + 1;
    }
    return -1;
  }

  /// Two digits mean 1969 to 2068, as in POSIX.
  int year() {
    if (digits() != 2) return number(4, 4);
    const int last = take_digits(2);
    return last + (last < 69 ? 2000 : 1900);
  }

 private:
  std::string text_;
  std::size_t at_ = 0;
};

struct Day {
  int year = -1;
  int month = -1;
  int day = -1;
};

Day scan_day(Scanner& in, bool day_first) {
  Day date;
  if (in.digits() == 4) {
    date.year = in.number(4, 4);
    const char mark = in.take_any("-/.");
    date.month = in.number(in.digits() == 1 && in.peek(1) == mark ? 1 : 2, 2);
    if (mark != 0 && in.take({&mark, 1}))
      date.day = in.number(1, 2);
    else if (mark == '-' && in.is_done())
      date.day = 1;
  } else if (in.digits() == 0) {
    date.month = in.month_name();
    if (in.take(" ")) date.day = in.number(1, 2);
    if (in.take(", ") || in.take(" ")) date.year = in.number(4, 4);
  } else {
    date.day = in.number(1, 2);
    const char mark = in.take_any("-/. ");
    const bool is_named = in.digits() == 0;
    if (mark == 0 || (mark == ' ' && !is_named)) return {};
    date.month = is_named ? in.month_name() : in.number(1, 2);
    // 1.2.10 is more likely a version, and 10-11-12 a code.
    if (in.take({&mark, 1})) date.year = is_named || mark == '/' ? in.year() : in.number(4, 4);
    if (!is_named && mark != '.' && !day_first) std::swap(date.day, date.month);
  }
  return date;
}

/// In seconds.
std::optional<double> scan_time(Scanner& in) {
  int hour = in.number(1, 2);
  const int minute = in.take(":") ? in.number(2, 2) : -1;
  double second = in.take(":") ? in.number(2, 2) : 0;
  if (second >= 0 && in.take_any(".,") != 0) {
    for (double unit = 0.1; in.digits() > 0; unit /= 10) second += unit * in.take_digits(1);
  }
  in.take(" ");
  if (const bool is_pm = in.take("pm"); is_pm || in.take("am"))
    hour = hour < 1 || hour > 12 ? -1 : hour % 12 + (is_pm ? 12 : 0);
  if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second >= 61) return std::nullopt;
  const double seconds = 3600.0 * hour + 60.0 * minute + second;
  return hour < 24 || seconds == 86'400 ? std::optional(seconds) : std::nullopt;
}

/// In seconds ahead of universal time.
std::optional<double> scan_zone(Scanner& in) {
  in.take(" ");
  if (in.is_done() || in.take("z") || in.take("utc") || in.take("gmt")) return 0;
  const char sign = in.take_any("+-");
  if (sign == 0 || in.digits() < 2) return std::nullopt;
  const int hours = in.take_digits(2);
  const int minutes = in.take(":") || !in.is_done() ? in.number(2, 2) : 0;
  if (hours > 23 || minutes < 0 || minutes > 59) return std::nullopt;
  return (sign == '+' ? 60.0 : -60.0) * (60 * hours + minutes);
}

}  // namespace

std::optional<Moment> parse_date(std::string_view text, bool day_first) {
  constexpr std::size_t longest = 48;
  constexpr double day_seconds = 86'400;
  if (text.size() < 4 || text.size() > longest || text.find_first_of("0123456789") == std::string_view::npos)
    return std::nullopt;
  Scanner in(text);
  double days = 0;
  if (in.peek(in.digits()) != ':') {
    const auto [year, month, day] = scan_day(in, day_first);
    if (year < 0 || month < 0 || day < 0) return std::nullopt;
    const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
    if (!date.ok()) return std::nullopt;
    days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
    if (in.is_done()) return Moment{days, days};
    if (!in.take(", ") && in.take_any("t ") == 0) return std::nullopt;
  }
  const std::optional<double> seconds = scan_time(in);
  const std::optional<double> zone = seconds ? scan_zone(in) : std::nullopt;
  if (!zone || !in.is_done()) return std::nullopt;
  return Moment{days + *seconds / day_seconds, days + (*seconds - *zone) / day_seconds};
}

}  // namespace mixden::detail

#include "data/dates.hpp"

// GCC takes a variable of the library's for uninitialised where reading it has already failed. For Arm, it
// also misjudges how many digits the library reverses.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <string>

#include "core/numbers.hpp"

// The date library reads a text by a format. The text's shape chooses that format: in a shape, a run of digits is its
// length, a word is "a", and all else stays, so 31 Jan 2024 is "2 a 4".
namespace mixden::detail {
namespace {

constexpr double day_seconds = 86'400;

struct Form {
  /// A shape in which "n" is one or two digits, "*" is any number of them, and "_" is one of `marks` throughout.
  std::string_view pattern;
  std::string_view format;
  std::string_view marks{};
  /// Another format, if the month may come first.
  std::string_view month_first{};
  /// The field that the text lacks, which is then 1. No time can follow.
  std::string_view lacks{};
};

constexpr std::array day_forms{
    Form{"4_n_n", "%Y_%m_%d", "-/."}, Form{"n_n_4", "%d_%m_%Y", "/-", "%m_%d_%Y"},
    Form{"n/n/2", "%d/%m/%y", "", "%m/%d/%y"}, Form{"n.n.4", "%d.%m.%Y"},
    // 1.2.10 is more likely a version, and 10-11-12 a code.
    Form{"2.2.2", "%d.%m.%y"}, Form{"n_a_4", "%d_%b_%Y", "-/. "}, Form{"n_a_2", "%d_%b_%y", "-/. "},
    Form{"4_a_n", "%Y_%b_%d", "-/ "}, Form{"a n, 4", "%b %d, %Y"}, Form{"a_n_4", "%b_%d_%Y", "-/ "},
    Form{"a, a n, 4", "%a, %b %d, %Y"}, Form{"a, n a 4", "%a, %d %b %Y"}, Form{"8", "%Y%m%d"}, Form{"4-3", "%Y-%j"},
    Form{"7", "%Y%j"}, Form{"4-W2-1", "%G-W%V-%u"}, Form{"4W3", "%GW%V%u"},
    Form{.pattern = "4-W2", .format = "%G-W%V", .lacks = "%u"},
    Form{.pattern = "4W2", .format = "%GW%V", .lacks = "%u"}, Form{.pattern = "4-2", .format = "%Y-%m", .lacks = "%d"},
    Form{.pattern = "2/4", .format = "%m/%Y", .lacks = "%d"},
    Form{.pattern = "a_4", .format = "%b_%Y", .marks = "-/ ", .lacks = "%d"},
    Form{.pattern = "a-2", .format = "%b-%y", .lacks = "%d"}};

constexpr std::array clock_forms{Form{"n:2:2.*", "%H:%M:%18S"}, Form{"n:2:2", "%H:%M:%S"}, Form{"n:2", "%H:%M"}};
/// ISO 8601's times without colons, which only a T can introduce.
constexpr std::array basic_clock_forms{Form{"6.*", "%H%M%18S"}, Form{"6", "%H%M%S"}, Form{"4", "%H%M"},
                                       Form{"2", "%H"}};
constexpr std::array zone_forms{Form{"2:2", "%Ez"}, Form{"4", "%z"}, Form{"2", "%z"}};

std::string shape_of(std::string_view text) {
  std::string shape;
  for (std::size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    const std::size_t digits = leading_digits(text);
    const std::size_t letters = std::ranges::find_if_not(text, is_letter) - text.begin();
    size = std::max<std::size_t>({digits, letters, 1});
    shape += digits > 0 ? static_cast<char>('0' + std::min<std::size_t>(digits, 9)) : letters > 1 ? 'a' : text[0];
  }
  return shape;
}

/// Consumes a shape from its start, and builds the format that reads it.
class FormatBuilder {
 public:
  FormatBuilder(std::string_view shape, bool day_first) : rest_(shape), day_first_(day_first) {}

  std::string_view rest() const { return rest_; }
  std::string& format() { return format_; }

  bool take(std::string_view part, std::string_view format) {
    if (!rest_.starts_with(part)) return false;
    rest_.remove_prefix(part.size());
    format_ += format;
    return true;
  }

  /// The first form that fits, or null.
  template <class Forms>
  const Form* take_any(const Forms& forms) {
    const auto found = std::ranges::find_if(forms, [&](const Form& form) { return fits(form); });
    if (found == forms.end()) return nullptr;
    for (const char c : day_first_ || found->month_first.empty() ? found->format : found->month_first)
      format_ += c == '_' ? rest_[found->pattern.find('_')] : c;
    rest_.remove_prefix(found->pattern.size());
    return &*found;
  }

 private:
  bool fits(const Form& form) const {
    const auto matches = [&](char wanted, char c) {
      if (wanted == '_') return form.marks.find(c) != std::string_view::npos && c == rest_[form.pattern.find('_')];
      return wanted == 'n' ? c == '1' || c == '2' : wanted == '*' ? is_digit(c) : c == wanted;
    };
    return rest_.size() >= form.pattern.size() &&
           std::equal(form.pattern.begin(), form.pattern.end(), rest_.begin(), matches);
  }

  std::string_view rest_;
  bool day_first_;
  std::string format_;
};

bool take_time(FormatBuilder& builder, bool follows_t) {
  if (!builder.take_any(clock_forms) && !(follows_t && builder.take_any(basic_clock_forms))) return false;
  if (builder.take(" a", " %p") || builder.take("a", "%p")) builder.format()[builder.format().find("%H") + 1] = 'I';
  builder.take(" ", " ");
  if (builder.take("+", "") || builder.take("-", "")) return builder.take_any(zone_forms) != nullptr;
  return true;
}

/// The text in capitals, with a point before a fraction of a second, and without a final Z, UTC or GMT. Only that last
/// step shortens it.
std::string tidied(std::string_view text) {
  std::string tidy(text);
  for (char& c : tidy) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  const std::size_t comma = tidy.rfind(',');
  if (comma != std::string::npos && is_digit(tidy[comma + 1])) tidy[comma] = '.';
  for (const std::string_view zone : {"Z", "UTC", "GMT"}) {
    if (tidy.ends_with(zone)) return std::string(trimmed(tidy.substr(0, tidy.size() - zone.size())));
  }
  return tidy;
}

/// The first day of a quarter such as 2024Q1 or Q1 2024, for which the date library has no format.
std::optional<Moment> quarter_at(std::string_view text, std::string_view shape) {
  constexpr std::array<std::string_view, 5> shapes{"4Q1", "4-Q1", "4 Q1", "Q1 4", "Q1-4"};
  if (std::ranges::count(shapes, shape) == 0) return std::nullopt;
  const int quarter = text[text.find('Q') + 1] - '0';
  if (quarter < 1 || quarter > 4) return std::nullopt;
  return iso_moment(fmt::format("{}-{:02}-01", text.substr(text[0] == 'Q' ? 3 : 0, 4), 3 * quarter - 2));
}

/// The date library lets day 400 or week 60 run on into the next year, so such a date must format back to its text.
bool is_within_its_year(const Form& form, date::sys_days day, std::string_view text) {
  const bool counts_on = form.format.ends_with("%j") || form.format.starts_with("%G");
  return !counts_on || text.starts_with(date::format(std::string(form.format), day));
}

/// Whether a text starts as the model does, in which 0 is any digit, a space may be a T, and a plus a minus.
bool starts_like(std::string_view text, std::string_view model) {
  const auto fits = [](char wanted, char c) {
    return wanted == '0' ? is_digit(c) : c == wanted || (wanted == ' ' && c == 'T') || (wanted == '+' && c == '-');
  };
  return text.size() >= model.size() && std::equal(model.begin(), model.end(), text.begin(), fits);
}

int two_digits(std::string_view text, std::size_t at) { return 10 * (text[at] - '0') + (text[at + 1] - '0'); }

Moment moment_of(double days, double seconds, std::chrono::minutes zone, bool has_zone) {
  return {days + seconds / day_seconds, days + (seconds - 60.0 * static_cast<double>(zone.count())) / day_seconds,
          has_zone};
}

}  // namespace

std::optional<Moment> iso_moment(std::string_view text) {
  if (!starts_like(text, "0000-00-00")) return std::nullopt;
  const date::year_month_day day =
      date::year(100 * two_digits(text, 0) + two_digits(text, 2)) / two_digits(text, 5) / two_digits(text, 8);
  if (!day.ok()) return std::nullopt;
  const double days = date::sys_days(day).time_since_epoch().count();
  text.remove_prefix(10);
  if (text.empty()) return Moment{days, days};
  if (!starts_like(text, " 00:00:00") || two_digits(text, 1) > 23 || text[4] > '5' || text[7] > '5')
    return std::nullopt;
  const int minutes = 60 * two_digits(text, 1) + two_digits(text, 4);
  std::int64_t nanoseconds = two_digits(text, 7);
  text.remove_prefix(9);
  const std::size_t digits = text.starts_with('.') ? std::min<std::size_t>(leading_digits(text.substr(1)), 9) : 0;
  for (std::size_t k = 1; k <= 9; ++k) nanoseconds = 10 * nanoseconds + (k <= digits ? text[k] - '0' : 0);
  text.remove_prefix(digits > 0 ? digits + 1 : 0);
  const double seconds = 60.0 * minutes + static_cast<double>(nanoseconds) / 1e9;
  if (text.empty() || text == "Z") return moment_of(days, seconds, {}, !text.empty());
  const bool has_colon = text.size() == 6 && starts_like(text, "+00:00");
  if (!has_colon && !(text.size() == 5 && starts_like(text, "+0000"))) return std::nullopt;
  const int zone_minutes = two_digits(text, text.size() - 2);
  if (two_digits(text, 1) > 23 || zone_minutes > 59) return std::nullopt;
  const std::chrono::minutes zone(60 * two_digits(text, 1) + zone_minutes);
  return moment_of(days, seconds, text[0] == '-' ? -zone : zone, true);
}

std::optional<Moment> parse_date(std::string_view text, bool day_first) {
  constexpr std::size_t longest = 48;
  if (text.size() < 4 || text.size() > longest || std::ranges::none_of(text, is_digit)) return std::nullopt;
  // Most dates are in ISO 8601, and the date library's streams take many times as long as the rest of a row does.
  if (const std::optional<Moment> moment = iso_moment(text)) return moment;
  std::string tidy = tidied(text);
  const bool is_universal = tidy.size() < text.size();
  const std::string shape = shape_of(tidy);
  if (const std::optional<Moment> quarter = quarter_at(tidy, shape)) return quarter;
  FormatBuilder builder(shape, day_first);
  const Form* const day = builder.take_any(day_forms);
  if (day && !day->lacks.empty()) {
    tidy += " 1";
    builder.format().append(" ").append(day->lacks);
  } else if (!builder.rest().empty()) {
    const bool follows_t = builder.take("T", "T");
    if (day && !follows_t && !builder.take(", ", ", ") && !builder.take(" ", " ")) return std::nullopt;
    if (!take_time(builder, day && follows_t)) return std::nullopt;
  }
  // Seven digits alone are a number.
  if (!builder.rest().empty() || shape.empty() || shape == "7") return std::nullopt;

  std::istringstream in(tidy);
  date::fields<std::chrono::nanoseconds> fields;
  constexpr std::chrono::minutes unnamed = std::chrono::minutes::max();
  std::chrono::minutes zone = unnamed;
  date::from_stream(in, builder.format().c_str(), fields, static_cast<std::string*>(nullptr), &zone);
  const bool has_zone = is_universal || zone != unnamed;
  if (zone == unnamed) zone = {};
  if (in.fail() || in.rdbuf()->in_avail() > 0 || std::chrono::abs(zone) >= date::days(1)) return std::nullopt;
  if (day && !(fields.ymd.ok() && is_within_its_year(*day, fields.ymd, tidy))) return std::nullopt;
  const double days = day ? date::sys_days(fields.ymd).time_since_epoch().count() : 0;
  const auto& clock = fields.tod;
  const double second = std::chrono::duration<double>(clock.seconds() + clock.subseconds()).count();
  const double seconds = std::chrono::duration<double>(clock.hours() + clock.minutes()).count() + second;
  // A leap second and 24:00 are times.
  if (clock.minutes().count() > 59 || second >= 61 || (clock.hours().count() > 23 && seconds != day_seconds))
    return std::nullopt;
  return moment_of(days, seconds, zone, has_zone);
}

std::optional<Moment> basic_date(double number) {
  if (!(number > 19'000'000 && number < 21'000'000) || number != std::floor(number)) return std::nullopt;
  return parse_date(std::to_string(static_cast<int>(number)), true);
}

std::optional<Moment> serial_date(double number) {
  constexpr double start_of_1970 = 25'569;
  if (!std::isfinite(number)) return std::nullopt;
  // Spreadsheets save 15 digits, which blur the microseconds.
  const double whole = std::floor(number);
  const double days = whole - start_of_1970 + std::round((number - whole) * day_seconds * 1000) / 1000 / day_seconds;
  return Moment{days, days};
}

bool may_depend_on_order(std::string_view text) {
  const std::size_t digits = leading_digits(text.substr(0, 3));
  return (digits == 1 || digits == 2) && text.size() > 5 && (text[digits] == '/' || text[digits] == '-') &&
         is_digit(text[digits + 1]);
}

bool could_be_a_code_too(std::string_view date) {
  if (date.size() > 8) return false;
  const std::string shape = shape_of(date);
  return shape == "4-3" || shape == "2.2.2" || shape == "2/4" || shape == "a-2";
}

}  // namespace mixden::detail

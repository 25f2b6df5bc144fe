#pragma once

#include <optional>
#include <string_view>

namespace mixden::detail {

/// In days since 1970 began.
struct Moment {
  /// By the clock on the wall, which is what daily and weekly habits follow.
  double local = 0;
  /// The same, unless the text names a zone.
  double universal = 0;

  bool operator==(const Moment&) const = default;
};

/// Reads 2024-01-31, 2024/01/31, 2024-01, 31.01.2024, 31 Jan 2024 and Jan 31, 2024, each with an optional time, and a
/// time alone. `day_first` decides only between 31/01/2024 and 01/31/2024. Absent unless such a day exists.
std::optional<Moment> parse_date(std::string_view text, bool day_first);

}  // namespace mixden::detail

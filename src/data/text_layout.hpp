#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/records.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// How a table lies in its text.
struct TextLayout {
  Separator separator;
  /// The line of the header, or of the first row if there is none.
  std::size_t first_line = 1;
  bool has_header = true;
  /// Whether there is text above that line.
  bool has_title = false;
  /// Without empty ones at the end. 0 if there is no table.
  std::size_t columns = 0;
  /// 0 if no number shows it.
  char decimal = 0;
};

/// Finds what the options leave open from the start of a text. Unless `is_whole`, its last record may be cut short.
TextLayout find_layout(const std::string& start, bool is_whole, const ReadOptions& options, const std::string& source);

}  // namespace mixden::detail

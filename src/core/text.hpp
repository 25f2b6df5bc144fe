#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mixden::detail {

/// Names for a message: quoted, with commas, and cut short after `most` of them.
std::string list_names(const std::vector<std::string>& names, std::size_t most = 12);

template <class Map>
std::string list_keys(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& item : map) names.push_back(item.first);
  return list_names(names);
}

/// Spells out the control characters, which a terminal would obey, except those that are `kept`.
std::string without_controls(std::string_view text, std::string_view kept = "");

/// At most so many bytes from the start of a text. The cut never splits a character of UTF-8.
std::string_view leading_bytes(std::string_view text, std::size_t most);

/// Text from a user or a file, for a message: without controls, and of bounded length.
std::string printable(std::string_view text);

/// A table as text, safe for a terminal. The first column is aligned left, and the others right.
std::string aligned(const std::vector<std::vector<std::string>>& lines);

/// A field of a CSV file. It is quoted if need be, and cannot run as a spreadsheet formula or steer a terminal.
std::string csv_field(std::string_view cell);

}  // namespace mixden::detail

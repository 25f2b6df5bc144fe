#pragma once

#include <string>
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

/// Text from a user or a file, made safe for a terminal: control characters are spelt out and the length is bounded.
std::string printable(std::string_view text);

/// In aligned columns, safe for a terminal.
std::string aligned(const std::vector<std::vector<std::string>>& lines);

/// A field of a CSV file. It is quoted if need be, and cannot run as a spreadsheet formula.
std::string csv_field(std::string_view text);

}  // namespace mixden::detail

#pragma once

#include <map>
#include <string>
#include <vector>

namespace mixden::cli {

struct ConfigValues {
  std::vector<std::string> values;
  /// Whether they stood in a list, so that each is one item whatever it holds.
  bool are_items = false;
};

/// Reads a JSON object whose keys are long options without their dashes. Gives each option's values as they would
/// stand on the command line. Throws DataError or FileError.
std::map<std::string, ConfigValues> read_config(const std::string& path);

}  // namespace mixden::cli

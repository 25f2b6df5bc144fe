#pragma once

#include <map>
#include <string>
#include <vector>

namespace mixden::cli {

/// Reads a JSON object whose keys are long options without their dashes. Gives each option's values as they would
/// stand on the command line. Throws DataError or FileError.
std::map<std::string, std::vector<std::string>> read_config(const std::string& path);

}  // namespace mixden::cli

#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace mixden::cli {

/// Also through links, and for "-" as standard input. An empty path is no file.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws, before any long work, if a file could not be written or would overwrite an input.
void check_output(const std::filesystem::path& output, const std::vector<std::string>& inputs);

}  // namespace mixden::cli

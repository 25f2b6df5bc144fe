#pragma once

#include <filesystem>
#include <string>

// What a file that mixden saved holds. Each throws FileError for any other file, or a damaged one.
namespace mixden {

/// As `mixden inspect` prints it, with every text that the file holds.
std::string describe_file(const std::filesystem::path& path);
/// One object, as `mixden inspect --json` writes it.
std::string describe_file_as_json(const std::filesystem::path& path);

/// Whether it was saved during a run that has not ended, so that replacing it would lose work.
bool holds_unfinished_run(const std::filesystem::path& path);

}  // namespace mixden

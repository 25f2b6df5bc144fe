#pragma once

#include <filesystem>

#include "state/archive.hpp"

// Archives as HDF5 files. Every failure is a FileError that names the file.
namespace mixden::detail {

void write_archive(const std::filesystem::path& path, const Archive& archive);
/// Reads and checks all that the file holds, unchanged.
Archive read_archive(const std::filesystem::path& path);
/// As `read_archive`, but brings a file of an earlier release up to date.
Archive read_migrated(const std::filesystem::path& path);

}  // namespace mixden::detail

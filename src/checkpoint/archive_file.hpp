#pragma once

#include <filesystem>

#include "state/archive.hpp"

// Archives as HDF5 files. Every failure is a FileError that names the file.
namespace mixden::detail {

void write_archive(const std::filesystem::path& path, const Archive& archive);
/// All that the file holds.
Archive read_archive(const std::filesystem::path& path);
/// As this release would have saved it.
Archive read_migrated(const std::filesystem::path& path);

}  // namespace mixden::detail

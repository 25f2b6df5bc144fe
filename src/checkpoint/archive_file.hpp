#pragma once

#include <filesystem>

#include "state/archive.hpp"

// Archives as HDF5 files. Every failure is a FileError that names the file.
namespace mixden::detail {

void write_archive(const std::filesystem::path& path, const Archive& archive);
Archive read_archive(const std::filesystem::path& path);

}  // namespace mixden::detail

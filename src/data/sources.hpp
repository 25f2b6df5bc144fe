#pragma once

#include "mixden/table.hpp"

// The kinds of file that `open_table` reads.
namespace mixden::detail {

/// Throws ArgumentError for options that no file could suit.
void check_read_options(const ReadOptions& options);

std::unique_ptr<TableSource> open_text(const std::filesystem::path& path, const ReadOptions& options);

bool is_hdf5(const std::filesystem::path& path);
std::unique_ptr<TableSource> open_hdf5(const std::filesystem::path& path, const ReadOptions& options);

/// The name of a column that has none, by its index.
inline std::string numbered_column(std::size_t index) {
  return std::string("column").append(std::to_string(index + 1));
}

/// The indices of the columns that the options want verbatim, in a table without rows.
std::vector<std::size_t> verbatim_columns(const Table& empty, const ReadOptions& options);

}  // namespace mixden::detail

#pragma once

#include "mixden/table.hpp"

// The kinds of file that `open_table` reads.
namespace mixden::detail {

/// What a model knows of the table that it was fitted to. It settles only what the options and a file leave open.
struct Remembered {
  /// The options of the fit, as in `Encoder::told`.
  ReadOptions told{};
  /// The columns that the model needs. A layout of the text that lacks one is of no use.
  std::vector<std::string> columns{};
  /// Whether the model learnt HDF5's numbers as they are stored, without scale, fill value or the names of an enum.
  bool takes_stored_numbers = false;
};

std::unique_ptr<TableSource> open_remembering(const std::filesystem::path& path, ReadOptions options,
                                              const Remembered& remembered);

std::unique_ptr<TableSource> open_text(const std::filesystem::path& path, const ReadOptions& options,
                                       const Remembered& remembered);

bool is_hdf5(const std::filesystem::path& path);
std::unique_ptr<TableSource> open_hdf5(const std::filesystem::path& path, const ReadOptions& options,
                                       const Remembered& remembered);

/// Whether the file is Parquet, an Arrow file or an Arrow stream.
bool is_arrow_file(const std::filesystem::path& path);
std::unique_ptr<TableSource> open_arrow_file(const std::filesystem::path& path, ReadOptions options,
                                             const Remembered& remembered);

/// The name of a column that has none, by its index.
inline std::string numbered_column(std::size_t index) {
  return std::string("column").append(std::to_string(index + 1));
}

/// The indices of the columns that the options want verbatim, in a table without rows.
std::vector<std::size_t> verbatim_columns(const Table& empty, const ReadOptions& options);

}  // namespace mixden::detail

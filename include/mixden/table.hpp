#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "mixden/tensor.hpp"

namespace mixden {

/// Named columns of equal length.
class Table {
 public:
  struct Column {
    std::string name;
    /// NaN where a cell holds no finite number.
    std::vector<double> values;
    /// What the first such cell held, if it came from a file.
    std::string first_text{};
  };

  Table() = default;
  /// `source` and each row's line in it serve for error messages.
  explicit Table(std::vector<Column> columns, std::string source = "the table", std::vector<std::size_t> lines = {});

  std::size_t rows() const { return columns_.empty() ? 0 : columns_[0].values.size(); }
  std::vector<std::string> names() const;
  const std::string& source() const { return source_; }
  /// Such as "data.csv, line 7".
  std::string place(std::size_t row) const;

  /// Throws DataError, with the names that there are, if it is absent.
  const Column& column(const std::string& name) const;
  /// The named columns as a per-row float64 tensor, which also serves as Rows. Throws DataError, with the place, for
  /// a cell that is not a finite number.
  Tensor numbers(const std::vector<std::string>& names) const;

 private:
  std::vector<Column> columns_;
  std::string source_ = "the table";
  std::vector<std::size_t> lines_;
};

/// Reads a UTF-8 file with a header line, whose fields are separated by commas, tabs or semicolons and quoted as in
/// RFC 4180. Blank lines are skipped. "-" is standard input.
Table read_table(const std::filesystem::path& path);

}  // namespace mixden

#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mixden/tensor.hpp"

namespace mixden {

/// What is left empty is found from the start of the file.
struct ReadOptions {
  /// A space stands for any run of spaces and tabs.
  char separator = 0;
  /// '.' or ','. The other mark then groups thousands.
  char decimal = 0;
  /// Without a header, the columns are `column1`, `column2` and so on.
  std::optional<bool> header{};
  /// The number of lines above the table.
  std::optional<std::size_t> skip{};
  /// A name that iconv knows, such as "WINDOWS-1252" or "UTF-16". If empty, UTF-8.
  std::string encoding{};
  /// What marks a missing cell, besides nothing, NA, N/A, `#N/A`, `<NA>`, NaN and null. A number also stands for its
  /// other spellings.
  std::vector<std::string> missing{};
  /// Whether 01/02/2024 is in February.
  std::optional<bool> day_first{};
  /// The dataset or group of an HDF5 file.
  std::string dataset{};
  /// Columns whose cells are also kept as they were spelt.
  std::vector<std::string> verbatim{};
  /// Whether the last rows are data even if they look like totals or, in HDF5, like rows that were never written.
  bool all_rows = false;
};

/// Throws ArgumentError for options that no file could suit.
void validate(const ReadOptions& options);

/// Named columns of equal length. A cell is a number, a text, or missing.
///
///     md::Table table({{"mass", {3.7, NAN}}, {.name = "island", .texts = {"Dream", "Biscoe"}}});
class Table {
 public:
  struct Column {
    std::string name;
    /// NaN where a cell holds no number.
    std::vector<double> values{};
    /// What those cells hold; a missing one holds nothing. A whole number too long for float64 has its digits here too.
    /// The list is empty if no cell has a text. Given without `values`, the texts are read as a file's cells are.
    std::vector<std::string> texts{};
    /// Every cell as the file spelt it, if `ReadOptions::verbatim` names the column.
    std::vector<std::string> verbatim{};
    /// Whether 01/02/2024 is in February, if the user said or the column's other dates show it.
    std::optional<bool> day_first{};
    /// The row and the spelling of each number or missing cell whose value does not tell how it was spelt, such as 007,
    /// 1.10, $5 and NA, in the order of the rows. They keep such cells apart if the column is one of categories.
    std::vector<std::pair<std::size_t, std::string>> spellings{};
    /// Whether the cells are categories or classes, whatever they look like.
    bool is_categorical = false;
    /// Why the cells could not be read, such as "it holds lists"; they are then all missing. A fit leaves such a column
    /// out, and to ask for it by name is an error.
    std::string problem{};
    /// The type that the cells had in Arrow or Parquet, as Arrow's C interface writes it. A carried column keeps it.
    std::string arrow_format{};
  };

  /// Where rows came from, for error messages, and how they were read.
  struct Origin {
    std::string source = "the table";
    /// One for each row. If empty, rows count from 0.
    std::vector<std::size_t> positions{};
    std::string unit = "row";
    /// What the reader was told. An estimator that is fitted to the table remembers it.
    ReadOptions told{};
    /// Those that the text was read with; 0 if the table is not from text, or if no number has a decimal mark.
    char separator = 0;
    char decimal = 0;
  };

  Table() = default;
  /// Throws ShapeError if the lengths differ.
  explicit Table(std::vector<Column> columns);
  Table(std::vector<Column> columns, Origin origin);

  std::size_t rows() const { return columns_.empty() ? 0 : columns_[0].values.size(); }
  const std::vector<Column>& columns() const { return columns_; }
  std::vector<std::string> names() const;
  const Origin& origin() const { return origin_; }
  const std::string& source() const { return origin_.source; }
  /// Such as "data.csv, line 7".
  std::string place(std::size_t row) const;

  /// If no name is exactly this, letter case, stray spaces, and spaces for underscores are overlooked. A
  /// column without a name answers to `column1`, `column2` and so on. Throws DataError, with a suggestion, unless there
  /// is one such column, and it has no `problem`.
  const Column& column(const std::string& name) const;
  /// True also if several match.
  bool has_column(const std::string& name) const;
  /// The named columns as a per-row float64 tensor, which also serves as Rows. Throws DataError, with the place, for
  /// a cell that is not a finite number.
  Tensor numbers(const std::vector<std::string>& names) const;

  /// A copy of `count` rows from `first` on. Throws ShapeError if there are not so many.
  Table subrows(std::size_t first, std::size_t count) const;
  /// A copy of the listed rows. They keep their places. Throws ArgumentError for one that is out of range.
  Table select(const std::vector<std::size_t>& rows) const;
  /// Adds the rows of a table with the same columns. Throws DataError for other ones.
  void append(Table more);

 private:
  std::vector<std::size_t> matches(const std::string& name) const;

  std::vector<Column> columns_;
  /// Each name in the form in which it is matched, with its column, sorted.
  std::vector<std::pair<std::string, std::size_t>> keys_;
  Origin origin_;
};

/// A table that arrives in blocks of rows, so that it need not fit in memory. The library reads it once, from start
/// to end. Derive from it to train on a database, a simulation or a format of your own.
class TableSource {
 public:
  virtual ~TableSource() = default;

  /// The next block, or nothing at the end. All blocks have the same columns.
  virtual std::optional<Table> next() = 0;
  /// What the user should know of the rows so far, such as lines that were skipped.
  virtual std::vector<std::string> notes() const { return {}; }
};

/// Opens delimited text, gzipped or not, or a file of Parquet, Arrow or HDF5; docs/tables.md has the forms. "-" is
/// standard input. A table without rows gives one empty block. It, or `next`, throws ArgumentError for a wrong option,
/// FileError if the file cannot be read, and DataError, with the line, for what is malformed.
std::unique_ptr<TableSource> open_table(const std::filesystem::path& path, const ReadOptions& options = {});

/// All of the rows at once. For the notes on how they were read, use `open_table`.
Table read_table(const std::filesystem::path& path, const ReadOptions& options = {});
Table read_table(TableSource& source);

}  // namespace mixden

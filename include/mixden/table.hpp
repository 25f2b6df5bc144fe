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

/// How to read a table. An option that keeps its default is detected from the start of the file; docs/tables.md has the
/// rules.
struct ReadOptions {
  /// The character between fields. A space stands for any run of spaces and tabs.
  char separator = 0;
  /// The decimal mark, '.' or ','. The other of the two then groups thousands.
  char decimal = 0;
  /// Whether the first line names the columns. If not, they are `column1`, `column2` and so on.
  std::optional<bool> header{};
  /// The number of lines above the table.
  std::optional<std::size_t> skip{};
  /// The text's encoding, by a name that iconv knows, such as "WINDOWS-1252" or "UTF-16". If empty, UTF-8.
  std::string encoding{};
  /// Further marks of a missing cell, besides an empty cell, NA, N/A, `#N/A`, `<NA>`, NaN and null. A number also
  /// matches its other spellings, so "-999" matches -999.0.
  std::vector<std::string> missing{};
  /// Whether days come before months, so that 01/02/2024 is in February.
  std::optional<bool> day_first{};
  /// The dataset or group of an HDF5 file.
  std::string dataset{};
  /// Columns whose cells are also kept exactly as the file spelt them, in `Table::Column::verbatim`.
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
    /// The text of each cell that holds no number; empty for a missing cell. A whole number too long for float64 has
    /// its digits here too. The list is empty if no cell has a text. If `texts` is given without `values`, the
    /// constructor parses it as it would a file's cells.
    std::vector<std::string> texts{};
    /// Every cell as the file spelt it, if `ReadOptions::verbatim` names the column.
    std::vector<std::string> verbatim{};
    /// Whether 01/02/2024 is in February, if the user said or the column's other dates show it.
    std::optional<bool> day_first{};
    /// The row and the spelling of each number or missing cell that its value does not show, such as 007, 1.10, $5 and
    /// NA, sorted by row. In a column of categories, the spellings keep such cells apart.
    std::vector<std::pair<std::size_t, std::string>> spellings{};
    /// Whether the cells are categories or classes, whatever they look like.
    bool is_categorical = false;
    /// Why the cells could not be read, such as "it holds lists"; they are then all missing. A fit leaves such a column
    /// out, and to ask for it by name is an error.
    std::string problem{};
    /// The column's type in the Arrow or Parquet table that it came from, as the `format` string of Arrow's C
    /// interface, such as "l" for int64; empty for any other source. A column that is carried into a Parquet file of
    /// predictions keeps this type.
    std::string arrow_format{};
  };

  /// Where rows came from, for error messages, and how they were read.
  struct Origin {
    std::string source = "the table";
    /// The line or row number of each row in the source. If empty, rows count from 0.
    std::vector<std::size_t> positions{};
    std::string unit = "row";
    /// The options that the table was read with. An estimator that is fitted to the table remembers them.
    ReadOptions told{};
    /// The separator and the decimal mark that the text was read with. Each is 0 if the table is not from text, and
    /// `decimal` also if no number showed a mark.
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
  /// Where a row came from, such as "data.csv, line 7".
  std::string place(std::size_t row) const;

  /// The column of this name. If no name matches exactly, letter case, stray spaces, and spaces for underscores are
  /// overlooked. A column without a name answers to `column1`, `column2` and so on. Throws DataError, with a
  /// suggestion, unless exactly one column matches and it has no `problem`.
  const Column& column(const std::string& name) const;
  /// Whether any column matches the name, by the rules of `column`. Several may.
  bool has_column(const std::string& name) const;
  /// The named columns as a per-row float64 tensor, which also serves as Rows. Throws DataError, with the place, for
  /// a cell that is not a finite number.
  Tensor numbers(const std::vector<std::string>& names) const;

  /// A copy of `count` rows from `first` on. Throws ShapeError if there are not so many.
  Table subrows(std::size_t first, std::size_t count) const;
  /// A copy of the listed rows, which keep their `place`. Throws ArgumentError for a row that is out of range.
  Table select(const std::vector<std::size_t>& rows) const;
  /// Adds the rows of another table. Throws DataError unless its columns have the same names in the same order.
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
/// standard input. A table without rows gives one empty block. This call or the source's `next` throws ArgumentError
/// for a wrong option, FileError if the file cannot be read, and DataError, with the line, for malformed content.
std::unique_ptr<TableSource> open_table(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads a whole table into memory. To get `TableSource::notes` as well, call `open_table` and pass the source.
Table read_table(const std::filesystem::path& path, const ReadOptions& options = {});
Table read_table(TableSource& source);

/// The text by which results name each cell, such as the series of a forecast. An empty cell gives an empty text.
std::vector<std::string> labels_of(const Table::Column& column);

}  // namespace mixden

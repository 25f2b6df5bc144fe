#pragma once

#include <exception>

#include "data/records.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// The first records of a text as one separator cuts them, and what they show of its columns.
struct TextSample {
  enum class Cell : char { empty, missing, number, word };

  struct Record {
    std::size_t line = 0;
    bool follows_blank = false;
    bool is_misquoted = false;
    bool starts_quoted = false;
    /// Whether it begins with a #, where rows do not.
    bool is_comment = false;
    std::vector<std::string> texts;
    std::vector<Cell> cells;
    /// The number of cells up to the last that holds something.
    std::size_t filled = 0;

    Cell operator[](std::size_t column) const { return column < cells.size() ? cells[column] : Cell::empty; }
  };

  /// Unless the text `is_whole`, its last record may be cut short.
  TextSample(Records source, Separator cut_by, bool is_whole, const ReadOptions& options);

  /// The number of fields that most rows have.
  std::size_t width() const { return is_used.size(); }
  bool is_aligned() const { return separator.mark == ' '; }

  Separator separator;
  std::vector<Record> records;
  /// What ended the records early, if anything.
  std::exception_ptr fault;
  /// For each column: whether any row fills it, and whether it holds mostly numbers.
  std::vector<bool> is_used;
  std::vector<bool> is_numeric;
  /// The first record that has numbers where the rows do. If there is none, the number of records.
  std::size_t first_row = 0;

 private:
  void take(Records& source, bool is_whole, const ReadOptions& options);
  void study_body();
  void mark_comments();
  bool is_row(const Record& record) const;
};

}  // namespace mixden::detail

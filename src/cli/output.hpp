#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mixden::cli {

/// Standard output. A failed write is a FileError, so that a full disk cannot pass for a short result.
void print(std::string_view text);

/// Standard error, with a line end.
void tell(const std::string& line);
void tell_notes(const std::vector<std::string>& notes);

/// Writes CSV to standard output, in blocks.
class CsvOutput {
 public:
  void text(std::string_view field);
  /// As `text`, but a number keeps its sign.
  void cell(std::string_view field);
  /// With the fewest digits that read back as the same number.
  void number(double value);
  void count(std::size_t value);
  void end_line();
  /// Must be called at the end.
  void flush();

 private:
  void separate();

  std::string buffer_;
  bool line_is_open_ = false;
};

}  // namespace mixden::cli

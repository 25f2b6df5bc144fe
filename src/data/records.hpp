#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mixden::detail {

struct Separator {
  /// A space stands for any run of spaces and tabs, and a line end for a table of one column.
  char mark = ',';
  /// In aligned text, whether a lone space belongs to its field.
  bool keeps_lone_spaces = false;
};

/// Cuts delimited text into records of fields, as RFC 4180 does, with any kind of line end.
/// Spaces around a field are dropped, and records with nothing in them are skipped.
class Records {
 public:
  /// Adds to the text, or returns false at its end.
  using More = std::function<bool(std::string& text)>;

  /// `source` names the text in errors.
  Records(std::string text, More more, Separator separator, std::string source);

  /// False at the end. Throws DataError for a quote that never closes, and past a limit.
  bool next();
  /// Goes to the start of a later line, whatever lies before it.
  void skip_to(std::size_t line);

  /// Valid until the next record.
  const std::vector<std::string_view>& fields() const { return fields_; }
  /// The line on which the record began, from 1.
  std::size_t line() const { return first_line_; }
  /// Whether text followed a closing quote. That is left to the caller, since a title may do it.
  bool is_misquoted() const { return is_misquoted_; }
  /// Whether its first field was in quotes.
  bool starts_quoted() const { return !quoted_.empty() && quoted_[0] == 0; }
  /// The number of blank records that were skipped, not counting those at the end of the text.
  std::size_t blanks() const { return blanks_; }

 private:
  bool cut_record();
  const char* skip_spaces(const char* at) const;
  const char* field_end(const char* at) const;
  const char* cut_quoted(const char* at);
  void unquote(std::string_view& field);
  void refill();
  void check_length(std::size_t bytes) const;
  [[noreturn]] void refuse(std::string_view cause) const;

  std::string text_;
  More more_;
  Separator separator_;
  std::string source_;
  /// The bytes at which a field may end.
  std::array<bool, 256> stops_{};
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::size_t first_line_ = 1;
  std::size_t blanks_ = 0;
  bool is_misquoted_ = false;
  std::vector<std::string_view> fields_;
  std::vector<std::size_t> quoted_;
};

}  // namespace mixden::detail

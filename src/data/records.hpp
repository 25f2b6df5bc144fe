#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace mixden::detail {

/// Cuts delimited text into records of fields, as RFC 4180 does, with any kind of line end.
/// Spaces around a field are dropped, and records with nothing in them are skipped.
class Records {
 public:
  /// `source` names the text in errors.
  Records(std::string_view text, char separator, std::string_view source)
      : text_(text), separator_(separator), source_(source) {}

  /// False at the end. Throws DataError for a quote that is out of place.
  bool next();
  /// Valid until the next record.
  const std::vector<std::string_view>& fields() const { return fields_; }
  /// Where the record began, from 1.
  std::size_t line() const { return first_line_; }

 private:
  bool at_line_end() const { return at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r'; }
  bool at_field_end() const { return at_line_end() || text_[at_] == separator_; }
  bool is_space(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  void skip_spaces();
  std::string_view plain_field();
  std::string_view quoted_field();

  std::string_view text_;
  char separator_;
  std::string_view source_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::size_t first_line_ = 1;
  std::vector<std::string_view> fields_;
  std::deque<std::string> unquoted_;
};

}  // namespace mixden::detail

#include "data/records.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace mixden::detail {

bool Records::next() {
  while (at_ < text_.size()) {
    first_line_ = line_;
    fields_.clear();
    unquoted_.clear();
    for (;; ++at_) {
      skip_spaces();
      fields_.push_back(!at_line_end() && text_[at_] == '"' ? quoted_field() : plain_field());
      if (at_line_end()) break;
    }
    at_ = std::min(text_.size(), at_ + (text_.substr(at_).starts_with("\r\n") ? 2 : 1));
    ++line_;
    if (!std::ranges::all_of(fields_, &std::string_view::empty)) return true;
  }
  return false;
}

void Records::skip_spaces() {
  while (at_ < text_.size() && is_space(text_[at_])) ++at_;
}

std::string_view Records::plain_field() {
  const std::size_t begin = at_;
  while (!at_field_end()) ++at_;
  std::size_t end = at_;
  while (end > begin && is_space(text_[end - 1])) --end;
  return text_.substr(begin, end - begin);
}

std::string_view Records::quoted_field() {
  const std::size_t opening_line = line_;
  std::string& field = unquoted_.emplace_back();
  for (++at_;; ++at_) {
    if (at_ == text_.size()) fail<DataError>("{}, line {}: a quote opens and never closes", source_, opening_line);
    const char c = text_[at_];
    if (c == '"') ++at_;
    if (c == '"' && !text_.substr(at_).starts_with('"')) break;
    if (c == '\n' || (c == '\r' && !text_.substr(at_).starts_with("\r\n"))) ++line_;
    field += c;
  }
  skip_spaces();
  if (!at_field_end()) fail<DataError>("{}, line {}: text follows a closing quote", source_, line_);
  return field;
}

}  // namespace mixden::detail

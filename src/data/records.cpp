#include "data/records.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "data/limits.hpp"

// The zero byte that ends every std::string stops each scan, so the loops need no test of their own for the end.
namespace mixden::detail {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

Records::Records(std::string text, More more, Separator separator, std::string source)
    : text_(std::move(text)), more_(std::move(more)), separator_(separator), source_(std::move(source)) {
  for (const char c : {'\0', '\n', '\r', separator.mark, separator.mark == ' ' ? '\t' : '\0'})
    stops_[static_cast<unsigned char>(c)] = true;
}

bool Records::next() {
  for (std::size_t blanks = 0;;) {
    first_line_ = line_;
    if (at_ == text_.size() && !more_) return false;
    if (!cut_record()) {
      refill();
      continue;
    }
    for (const std::size_t index : quoted_) unquote(fields_[index]);
    // A table of one column writes a missing cell as "".
    if ((fields_.size() == 1 && separator_.mark == '\n' && !quoted_.empty()) ||
        !std::ranges::all_of(fields_, &std::string_view::empty)) {
      blanks_ += blanks;
      return true;
    }
    ++blanks;
  }
}

void Records::skip_to(std::size_t line) {
  while (line_ < line) {
    first_line_ = line_;
    const std::size_t end = std::min(text_.find_first_of("\r\n", at_), text_.size());
    check_length(end - at_);
    if (more_ && end + 1 >= text_.size()) {
      refill();
      continue;
    }
    at_ = std::min(text_.size(), end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
    if (end == text_.size()) return;
    ++line_;
  }
}

/// False, with nothing consumed, if the record may go on in text that is still to come.
bool Records::cut_record() {
  const char* const end = text_.data() + text_.size();
  const bool is_aligned = separator_.mark == ' ';
  fields_.clear();
  quoted_.clear();
  is_misquoted_ = false;
  const char* at = skip_spaces(text_.data() + at_);
  for (;;) {
    if (*at == '"') {
      at = cut_quoted(at);
    } else {
      const char* const begin = at;
      const char* last = at = field_end(at);
      while (last > begin && (last[-1] == ' ' || last[-1] == '\t')) --last;
      fields_.emplace_back(begin, last);
    }
    if (fields_.back().size() > max_field_bytes)
      refuse(fmt::format("a field is longer than the limit of {} bytes", max_field_bytes));
    if (is_aligned) at = skip_spaces(at);
    if (at == end || is_line_end(*at)) break;
    if (fields_.size() == max_columns) refuse(fmt::format("it has more than the limit of {} columns", max_columns));
    if (!is_aligned) at = skip_spaces(at + 1);
  }
  check_length(at - text_.data() - at_);
  if (more_ && end - at < 2) return false;
  if (at != end) at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  at_ = at - text_.data();
  ++line_;
  return true;
}

const char* Records::skip_spaces(const char* at) const {
  while (*at == ' ' || (*at == '\t' && separator_.mark != '\t')) ++at;
  return at;
}

const char* Records::field_end(const char* at) const {
  for (;; ++at) {
    while (!stops_[static_cast<unsigned char>(*at)]) ++at;
    const bool goes_on = *at == '\0' ? at != text_.data() + text_.size()
                                     : separator_.keeps_lone_spaces && *at == ' ' && at[1] != ' ' && at[1] != '\t';
    if (!goes_on) return at;
  }
}

const char* Records::cut_quoted(const char* at) {
  const char* const end = text_.data() + text_.size();
  const char* const begin = at + 1;
  at = std::find(begin, end, '"');
  while (at != end && at[1] == '"') at = std::find(at + 2, end, '"');
  if (static_cast<std::size_t>(at - begin) > max_field_bytes)
    refuse(fmt::format("a quote opens and does not close within the limit of {} bytes", max_field_bytes));
  if (at == end && !more_) refuse("a quote opens and never closes");
  quoted_.push_back(fields_.size());
  fields_.emplace_back(begin, at);
  if (at == end) return at;
  const char* const after = field_end(++at);
  is_misquoted_ |= skip_spaces(at) < after;
  return after;
}

/// Undoes doubled quotes in place, as the field can only shrink. Every line end becomes "\n".
void Records::unquote(std::string_view& field) {
  char* const begin = text_.data() + (field.data() - text_.data());
  char* to = begin;
  for (std::size_t k = 0; k < field.size(); ++k) {
    const char c = field[k];
    if (c == '"' || (c == '\r' && k + 1 < field.size() && field[k + 1] == '\n')) ++k;
    if (is_line_end(c)) ++line_;
    *to++ = c == '\r' ? '\n' : c;
  }
  field = {begin, to};
}

void Records::refill() {
  text_.erase(0, std::exchange(at_, 0));
  // Doubling keeps the repeated scans of a long record linear.
  for (const std::size_t wanted = 2 * text_.size(); more_ && text_.size() <= wanted;) {
    if (!more_(text_)) more_ = nullptr;
  }
}

void Records::check_length(std::size_t bytes) const {
  if (bytes > max_record_bytes) refuse(fmt::format("it is longer than the limit of {} bytes", max_record_bytes));
}

void Records::refuse(std::string_view cause) const { fail<DataError>("{}, line {}: {}", source_, first_line_, cause); }

}  // namespace mixden::detail

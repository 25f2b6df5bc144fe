#include "cli/output.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>

#include "core/files.hpp"
#include "core/text.hpp"

namespace mixden::cli {

void print(std::string_view text) { detail::File(dup(STDOUT_FILENO), "standard output").write(text); }

void tell(const std::string& line) { std::fputs((line + "\n").c_str(), stderr); }

void CsvOutput::separate() {
  if (std::exchange(line_is_open_, true)) buffer_ += ',';
}

void CsvOutput::text(std::string_view field) {
  separate();
  buffer_ += detail::csv_field(field);
}

void CsvOutput::number(double value) {
  separate();
  std::array<char, 32> digits;
  buffer_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

void CsvOutput::count(std::size_t value) {
  separate();
  buffer_ += std::to_string(value);
}

void CsvOutput::end_line() {
  constexpr std::size_t block = 1U << 16U;
  buffer_ += '\n';
  line_is_open_ = false;
  if (buffer_.size() >= block) flush();
}

void CsvOutput::flush() {
  print(buffer_);
  buffer_.clear();
}

}  // namespace mixden::cli

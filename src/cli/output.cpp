#include "cli/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>

#include "core/files.hpp"
#include "core/text.hpp"
#include "data/cells.hpp"

namespace mixden::cli {

void print(std::string_view text) { detail::File(dup(STDOUT_FILENO), "standard output").write(text); }

void tell(const std::string& line) { std::fputs((detail::without_controls(line, "\n") + "\n").c_str(), stderr); }

void tell_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) tell(fmt::format("note: {}", note));
}

void CsvOutput::separate() {
  if (std::exchange(line_is_open_, true)) buffer_ += ',';
}

void CsvOutput::text(std::string_view field) {
  separate();
  buffer_ += detail::csv_field(field);
}

void CsvOutput::cell(std::string_view field) {
  if (!detail::is_number(field) || field.back() < '0' || field.back() > '9') return text(field);
  separate();
  const std::string_view quote = field.find(',') == std::string_view::npos ? "" : "\"";
  buffer_.append(quote).append(field).append(quote);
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

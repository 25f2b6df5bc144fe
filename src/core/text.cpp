#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mixden::detail {

namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

std::string list_names(const std::vector<std::string>& names, std::size_t most) {
  if (names.empty()) return "none";
  std::string text;
  for (std::size_t k = 0; k < names.size() && k < most; ++k)
    text += fmt::format("{}\"{}\"", k == 0 ? "" : ", ", printable(names[k]));
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

std::string without_controls(std::string_view text, std::string_view kept) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    // In UTF-8 the controls from U+0080 to U+009F are 0xC2 and then their number.
    const bool is_high = text[at] == '\xC2' && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    const auto byte = static_cast<unsigned char>(text[is_high ? ++at : at]);
    const bool is_control = is_high || ((byte < 0x20 || byte == 0x7F) && kept.find(text[at]) == std::string_view::npos);
    if (is_control) {
      shown += fmt::format("\\x{:02X}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string_view leading_bytes(std::string_view text, std::size_t most) {
  if (text.size() <= most) return text;
  // A character of UTF-8 has up to three continuation bytes.
  for (int k = 0; k < 3 && most > 0 && is_continuation(text[most]); ++k) --most;
  return text.substr(0, most);
}

std::string printable(std::string_view text) {
  constexpr std::size_t longest = 200;
  return without_controls(leading_bytes(text, longest)) + (text.size() > longest ? "…" : "");
}

std::string aligned(const std::vector<std::vector<std::string>>& lines) {
  const auto characters = [](std::string_view text) -> std::size_t {
    return text.size() - std::ranges::count_if(text, is_continuation);
  };
  std::vector<std::size_t> widths(lines.empty() ? 0 : lines[0].size());
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) widths[k] = std::max(widths[k], characters(printable(line[k])));
  }
  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) {
      const std::string cell = printable(line[k]);
      const std::string padding(widths[k] - characters(cell), ' ');
      text += k == 0 ? cell + padding : fmt::format("  {}{}", padding, cell);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string csv_field(std::string_view cell) {
  const std::string text = without_controls(cell, "\t\r\n");
  // A spreadsheet may drop the spaces before a formula. Signs alone, as grades and strands have them, are no formula.
  const bool is_formula = text.find_first_of("=+-@\t\r") == text.find_first_not_of(" \n") &&
                          text.find_first_not_of(" \n+-") != std::string::npos;
  std::string field = is_formula ? "'" : "";
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return field += text;
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return '"' + field + '"';
}

}  // namespace mixden::detail

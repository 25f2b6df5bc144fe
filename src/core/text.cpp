#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mixden::detail {

std::string list_names(const std::vector<std::string>& names, std::size_t most) {
  if (names.empty()) return "none";
  std::string text;
  for (std::size_t k = 0; k < names.size() && k < most; ++k)
    text += fmt::format("{}\"{}\"", k == 0 ? "" : ", ", printable(names[k]));
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

std::string printable(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    shown += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02X}", byte) : std::string(1, c);
  }
  return text.size() > longest ? shown + "…" : shown;
}

std::string aligned(const std::vector<std::vector<std::string>>& lines) {
  const auto characters = [](std::string_view text) -> std::size_t {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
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

std::string csv_field(std::string_view text) {
  // A spreadsheet may drop the spaces before a formula.
  const bool is_formula = text.find_first_of("=+-@\t\r") == text.find_first_not_of(" \n") &&
                          text.find_first_not_of(" \n") != std::string_view::npos;
  std::string field = is_formula ? "'" : "";
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos) return field += text;
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return '"' + field + '"';
}

}  // namespace mixden::detail

#include "evaluation/report/markup.hpp"

#include <fmt/core.h>

namespace mixden::detail {

std::string paragraph(std::string_view text, std::string_view css_class) {
  return fmt::format("<p class=\"{}\">{}</p>\n", css_class, markup_text(text));
}

std::string table(const TextTable& lines) {
  std::string html;
  for (const std::vector<std::string>& line : lines) {
    html += "<tr>";
    for (const std::string& cell : line)
      html += fmt::format("<{0}>{1}</{0}>", &line == lines.data() ? "th" : "td", markup_text(cell));
    html += "</tr>\n";
  }
  return lines.empty() ? "" : fmt::format("<div class=\"table\"><table>\n{}</table></div>\n", html);
}

// The picture has a line of its own, so that a script can cut it out.
std::string figure(std::string_view title, const Plot& plot, std::string_view advice) {
  return fmt::format("<figure><h3>{}</h3>\n{}\n<figcaption>{}{}</figcaption></figure>\n", markup_text(title),
                     plot.svg(title), markup_text(advice), markup_text(plot.caveats()));
}

std::string figure(std::string_view title, const TextTable& lines, std::string_view advice) {
  if (lines.empty()) return "";
  return fmt::format("<figure><h3>{}</h3>\n{}<figcaption>{}</figcaption></figure>\n", markup_text(title), table(lines),
                     markup_text(advice));
}

std::string grid(std::string_view content) { return fmt::format("<div class=\"plots\">\n{}</div>\n", content); }

std::string strip(std::string_view title, std::string_view content, std::string_view advice) {
  return fmt::format(
      "<figure class=\"wide\"><h3>{}</h3><div class=\"rows\">\n{}</div><figcaption>{}</figcaption></figure>\n",
      markup_text(title), content, markup_text(advice));
}

}  // namespace mixden::detail

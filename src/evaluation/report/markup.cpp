#include "evaluation/report/markup.hpp"

#include <fmt/core.h>

namespace mixden::detail {

std::string page_start(std::string_view title) {
  constexpr std::string_view style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2937; background: #fff; max-width: 1120px; margin: 0 auto;
       padding: 16px 24px 48px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin-bottom: 4px }
h2 { font-size: 19px; margin-top: 36px; padding-top: 12px; border-top: 1px solid #d1d5db }
h3 { font-size: 15px; margin: 0 }
.plots, .rows { display: grid; gap: 24px 32px; margin: 20px 0 0 }
.plots { grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)) }
.rows { grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)); gap: 8px; margin: 4px 0 0; align-items: end }
figure { margin: 0 } .wide { margin-top: 24px }
figcaption, .hint { color: #4b5563; font-size: 13.5px; margin: 4px 0 }
.warning { background: #fff7ed; border-left: 4px solid #d6480f; padding: 8px 12px; margin: 8px 0 }
.table { overflow-x: auto; margin: 12px 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 12px; text-align: right; border-bottom: 1px solid #e5e7eb; white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: normal; min-width: 7em }
figure table { font-size: 14px } figure th, figure td { padding: 4px 7px }
)";

  return fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      markup_text(title), style);
}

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

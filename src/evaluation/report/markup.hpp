#pragma once

#include "evaluation/report/plot.hpp"
#include "evaluation/report/tables.hpp"

// The pieces of a report's page, as HTML. An argument named `content` is HTML, and all others are plain text.
namespace mixden::detail {

/// The page up to and including its first heading. The page needs no other file, and may run no script.
std::string page_start(std::string_view title);

/// The class is "text", "hint" or "warning".
std::string paragraph(std::string_view text, std::string_view css_class = "text");
std::string table(const TextTable& lines);

/// Figures go into a `grid`. The figure of an empty table is empty.
std::string figure(std::string_view title, const Plot& plot, std::string_view advice);
std::string figure(std::string_view title, const TextTable& lines, std::string_view advice);
std::string grid(std::string_view content);

/// A figure across the page, of small plots that are each in a `div`.
std::string strip(std::string_view title, std::string_view content, std::string_view advice);

}  // namespace mixden::detail

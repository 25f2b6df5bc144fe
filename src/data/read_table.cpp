#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "data/records.hpp"
#include "mixden/table.hpp"

namespace mixden {

using namespace detail;

namespace {

constexpr std::size_t max_columns = 100'000;

/// NaN unless the whole field is a finite number.
double parse_number(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  double value = NAN;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  return error == std::errc() && end == field.data() + field.size() && std::isfinite(value) ? value : NAN;
}

/// How many of the first records are as wide as the header, and how wide that is.
std::pair<int, std::size_t> agreement(std::string_view text, char separator) {
  constexpr int records_seen = 50;
  Records records(text, separator, "");
  int agreeing = 0;
  std::size_t width = 0;
  try {
    for (int k = 0; k < records_seen && records.next(); ++k) {
      if (k == 0) width = records.fields().size();
      if (width > 1 && records.fields().size() == width) ++agreeing;
    }
  } catch (const DataError&) {
    // The records before a faulty one still count; reading will report the fault.
    return {agreeing, width};
  }
  return {agreeing, width};
}

char choose_separator(std::string_view text) {
  return std::ranges::max({',', '\t', ';'}, {}, [&](char separator) { return agreement(text, separator); });
}

}  // namespace

Table read_table(const std::filesystem::path& path) {
  const std::string source = path == "-" ? "standard input" : path.string();
  const std::string content = read_all(path);
  std::string_view text = content;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos) {
    fail<DataError>("{} holds zero bytes, so it is binary, compressed or UTF-16; save it as UTF-8 text", source);
  }

  Records records(text, choose_separator(text), source);
  if (!records.next()) fail<DataError>("{} is empty", source);
  if (records.fields().size() > max_columns)
    fail<DataError>("{} has {} columns; the limit is {}", source, records.fields().size(), max_columns);
  std::vector<Table::Column> columns;
  for (const std::string_view name : records.fields()) columns.push_back({std::string(name), {}});

  std::vector<bool> has_text(columns.size());
  std::vector<std::size_t> lines;
  while (records.next()) {
    if (records.fields().size() != columns.size()) {
      fail<DataError>("{}, line {}: it has {} field(s), but the header has {}", source, records.line(),
                      records.fields().size(), columns.size());
    }
    lines.push_back(records.line());
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (!std::isnan(columns[k].values.emplace_back(parse_number(records.fields()[k]))) || has_text[k]) continue;
      columns[k].first_text = records.fields()[k];
      has_text[k] = true;
    }
  }
  return Table(std::move(columns), source, std::move(lines));
}

}  // namespace mixden

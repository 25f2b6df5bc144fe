#include "data/text_sample.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "data/cells.hpp"
#include "mixden/error.hpp"

namespace mixden::detail {
namespace {

using Cell = TextSample::Cell;

Cell classify(std::string_view text, const ReadOptions& options) {
  if (text.empty()) return Cell::empty;
  if (is_missing_mark(text) || std::ranges::count(options.missing, text) > 0) return Cell::missing;
  return looks_like_number(text) ? Cell::number : Cell::word;
}

}  // namespace

TextSample::TextSample(Records source, Separator cut_by, bool is_whole, const ReadOptions& options)
    : separator(cut_by) {
  take(source, is_whole, options);
  if (records.empty()) return;
  study_body();
  mark_comments();
  first_row = std::ranges::find_if(records, [&](const Record& record) { return is_row(record); }) - records.begin();
}

void TextSample::take(Records& source, bool is_whole, const ReadOptions& options) {
  constexpr std::size_t most_records = 200;
  try {
    source.skip_to(options.skip.value_or(0) + 1);
    for (std::size_t blanks = 0; records.size() < most_records; blanks = source.blanks()) {
      if (!source.next()) {
        if (!is_whole && records.size() > 1) records.pop_back();
        return;
      }
      Record& record = records.emplace_back();
      record.line = source.line();
      record.is_misquoted = source.is_misquoted();
      record.starts_quoted = source.starts_quoted();
      record.follows_blank = source.blanks() > blanks;
      for (const std::string_view field : source.fields()) {
        record.cells.push_back(classify(record.texts.emplace_back(trimmed(field)), options));
        if (record.cells.back() != Cell::empty) record.filled = record.cells.size();
      }
    }
  } catch (const DataError&) {
    // The records before a faulty one still count; reading will report the fault.
    fault = std::current_exception();
  }
}

/// The later half of the records is taken to be rows, and shows what each column holds.
void TextSample::study_body() {
  const auto body = std::span(records).subspan(records.size() / 2);
  std::map<std::size_t, std::size_t> widths;
  for (const Record& record : body) ++widths[record.cells.size()];
  const auto votes = [](const auto& item) { return std::pair(item.second, item.first); };
  is_used.resize(std::ranges::max_element(widths, {}, votes)->first);
  std::vector<int> lead(width());
  for (const Record& record : body) {
    for (std::size_t k = 0; k < width() && record.cells.size() == width(); ++k) {
      if (record[k] != Cell::empty) is_used[k] = true;
      lead[k] += record[k] == Cell::number ? 1 : record[k] == Cell::word ? -1 : 0;
    }
  }
  // In a short table that half may reach up to a row of units.
  for (std::size_t k = 0; k < width(); ++k)
    is_numeric.push_back(lead[k] > 0 || (lead[k] == 0 && body.back()[k] == Cell::number));
}

void TextSample::mark_comments() {
  const auto has_mark = [](const Record& record) { return record[0] == Cell::word && record.texts[0][0] == '#'; };
  // Rows may begin with a colour or a rank.
  if (records.size() > 1 && has_mark(records.back()) && records.back().cells.size() == width()) return;
  for (Record& record : records) {
    record.is_comment = has_mark(record);
    // Between spaces, the mark stands as a field of its own, unless it is the name of a column.
    if (!record.is_comment || !is_aligned() || record.filled < 2 || record.cells.size() == width() ||
        record.texts[0].find_first_not_of('#') != std::string::npos) {
      continue;
    }
    record.texts.erase(record.texts.begin());
    record.cells.erase(record.cells.begin());
    --record.filled;
  }
}

bool TextSample::is_row(const Record& record) const {
  std::size_t numbers = 0;
  for (std::size_t k = 0; k < width(); ++k) {
    if (is_numeric[k] && record[k] == Cell::word) return false;
    numbers += is_numeric[k] && record[k] == Cell::number ? 1 : 0;
  }
  // "Rows, 344" above a wider table is no row.
  const bool is_remark = record[0] == Cell::word && record.filled <= 2 && std::ranges::count(is_used, true) > 3;
  const bool is_like_comment =
      record.is_comment && (record.cells.size() != width() || !record.texts[0].starts_with('#'));
  return numbers > 0 && !is_remark && !is_like_comment;
}

}  // namespace mixden::detail

#include "data/text_layout.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/numbers.hpp"
#include "data/sources.hpp"
#include "data/text_header.hpp"
#include "mixden/error.hpp"

// The start of the text is cut with each separator in turn, and the reading that gives the most rows of the header's
// width, with the most numbers in them, wins.
namespace mixden::detail {
namespace {

using Record = TextSample::Record;

/// The layout that one separator gives, and how well the records fit it.
class Reading {
 public:
  Reading(const TextStart& start, Separator separator, const ReadOptions& options) {
    const TextSample sample(Records(start.text, nullptr, separator, start.source), separator, start.is_whole, options);
    layout_.separator = separator;
    fault_ = sample.fault;
    if (sample.records.empty()) return;
    const TextHeader header = find_header(sample, options);
    lay_out(sample, header);
    measure(sample, header);
  }

  const TextLayout& layout() const { return layout_; }
  /// Higher is better; 0 if the layout is not plausible.
  double score() const { return score_; }
  /// What ended the records early, if anything.
  const std::exception_ptr& fault() const { return fault_; }

 private:
  void lay_out(const TextSample& sample, const TextHeader& header) {
    const Record& first = sample.records[header.first];
    layout_.first_line = first.line;
    layout_.has_header = header.exists;
    layout_.has_title = header.first > 0;
    layout_.has_row_names = header.has_row_names;
    layout_.has_numbers = std::ranges::count(sample.is_numeric, true) > 0;
    for (const Record& record : std::span(sample.records).subspan(header.first + 1, header.unit_records))
      layout_.unit_lines.push_back(record.line);
    std::size_t columns = std::max<std::size_t>(first.filled, 1);
    for (std::size_t k = columns; k < std::min(first.cells.size(), sample.width()); ++k) {
      if (sample.is_used[k]) columns = k + 1;
    }
    std::vector<std::string>& names = layout_.names;
    for (std::size_t k = 0; k < columns; ++k) names.push_back(header.exists ? first.texts[k] : numbered_column(k));
    if (const std::size_t name = names[0].find_first_not_of("# "); first.is_comment && name != std::string::npos)
      names[0].erase(0, name);
    if (header.has_row_names) names.insert(names.begin(), "");
  }

  void measure(const TextSample& sample, const TextHeader& header) {
    const std::size_t columns = layout_.names.size();
    const Record& first = sample.records[header.first];
    double records = 0;
    double fitting = 0;
    const auto count = [&](const Record& record, std::size_t width) {
      ++records;
      if (record.is_misquoted || record.cells.size() < width || record.filled > width) return;
      ++fitting;
      score_ += 1 + static_cast<double>(std::ranges::count(record.cells, TextSample::Cell::number)) / columns;
    };
    count(first, columns - (header.has_row_names ? 1 : 0));
    for (const Record& record : std::span(sample.records).subspan(header.first + 1 + header.unit_records))
      count(record, columns);
    score_ *= (fitting / records) * (fitting / records);
    // Spaces occur within fields too, so they separate only where that plainly gives a table of numbers.
    const auto ends_with_separator = [](const std::string& text) { return text.ends_with(',') || text.ends_with(';'); };
    const bool is_plain = std::ranges::none_of(first.texts, ends_with_separator) && 2 * fitting > records &&
                          (layout_.has_numbers || records == 1);
    if (columns < 2 || (sample.is_aligned() && !is_plain)) score_ = 0;
  }

  TextLayout layout_;
  std::exception_ptr fault_;
  double score_ = 0;
};

void find_decimal(const TextStart& start, TextLayout& layout) {
  constexpr std::size_t enough = 100;
  Records records(start.text, nullptr, layout.separator, start.source);
  std::string marks;
  // How many of the marks are from before the last record, which may be cut short.
  std::size_t sure = 0;
  bool is_whole = start.is_whole;
  try {
    records.skip_to(layout.first_line);
    for (std::size_t k = 0; layout.has_header && k <= layout.unit_lines.size(); ++k) records.next();
    while (sure < enough && records.next()) {
      sure = marks.size();
      for (const std::string_view field : records.fields()) {
        if (const char mark = decimal_mark_shown(trimmed(field), layout.separator.mark); mark != 0) marks += mark;
      }
    }
  } catch (const DataError&) {
    is_whole = true;
  }
  if (!is_whole) marks.resize(sure);
  const auto points = std::ranges::count(marks, '.');
  const auto commas = std::ssize(marks) - points;
  if (points != commas) layout.decimal = points > commas ? '.' : ',';
  layout.shows_both_marks = points > 0 && commas > 0;
}

}  // namespace

TextLayout find_layout(const TextStart& start, const ReadOptions& options) {
  Reading best(start, {options.separator != 0 ? options.separator : '\n'}, options);
  if (options.separator == 0) {
    // The first wins a tie, so those that are rarer within fields come first.
    for (const Separator separator : {Separator{'\t'}, {';'}, {'|'}, {','}, {' '}, {' ', true}}) {
      Reading reading(start, separator, options);
      // Another separator must not get round a limit by seeing fewer columns.
      const bool is_stopped = separator.mark != ' ' && reading.layout().names.empty() && reading.fault();
      if (reading.score() > best.score() || (is_stopped && best.score() == 0)) best = std::move(reading);
    }
  }
  TextLayout layout = best.layout();
  if (layout.names.empty() && best.fault()) std::rethrow_exception(best.fault());
  find_decimal(start, layout);
  return layout;
}

}  // namespace mixden::detail

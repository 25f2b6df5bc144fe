#include "data/text_layout.hpp"

#include <algorithm>
#include <exception>
#include <map>
#include <utility>

#include "data/cells.hpp"
#include "mixden/error.hpp"

// The start of the text is cut with each separator in turn, and the reading that gives the most rows of the header's
// width, with the most numbers in them, wins.
namespace mixden::detail {
namespace {

enum class Cell : char { empty, missing, number, word };

struct Record {
  std::size_t line = 0;
  bool follows_blank = false;
  bool is_misquoted = false;
  /// As in "a, b" when it is cut at spaces.
  bool has_stray_separator = false;
  std::vector<Cell> cells;
  /// The number of cells up to the last that holds something.
  std::size_t filled = 0;

  Cell operator[](std::size_t column) const { return column < cells.size() ? cells[column] : Cell::empty; }
};

Cell classify(std::string_view field, const ReadOptions& options) {
  field = trimmed(field);
  if (field.empty()) return Cell::empty;
  if (is_missing_mark(field) || std::ranges::find(options.missing, field) != options.missing.end())
    return Cell::missing;
  return is_number(field) ? Cell::number : Cell::word;
}

/// The first records as one separator cuts them.
class Reading {
 public:
  Reading(Records records, Separator separator, bool is_whole, const ReadOptions& options) {
    layout_.separator = separator;
    take(records, is_whole, options);
    if (records_.empty()) return;
    study_body();
    place_header(options);
    measure();
  }

  const TextLayout& layout() const { return layout_; }
  double score() const { return score_; }
  /// What ended the records early, if anything.
  const std::exception_ptr& fault() const { return fault_; }

  /// Spaces occur within fields too, so they separate only where that plainly gives a table of numbers.
  bool is_plausible() const {
    if (layout_.columns < 2) return false;
    if (layout_.separator.mark != ' ') return true;
    const std::size_t rows = records_.size() - first_;
    return !records_[first_].has_stray_separator && 2 * fitting_ > rows && (has_numbers_ || rows == 1);
  }

 private:
  void take(Records& records, bool is_whole, const ReadOptions& options) {
    constexpr std::size_t most_records = 200;
    try {
      records.skip_to(options.skip.value_or(0) + 1);
      for (std::size_t blanks = 0; records_.size() < most_records; blanks = records.blanks()) {
        if (!records.next()) {
          if (!is_whole && records_.size() > 1) records_.pop_back();
          return;
        }
        Record& record = records_.emplace_back();
        record.line = records.line();
        record.is_misquoted = records.is_misquoted();
        record.follows_blank = records.blanks() > blanks;
        for (const std::string_view field : records.fields()) {
          record.cells.push_back(classify(field, options));
          if (record.cells.back() != Cell::empty) record.filled = record.cells.size();
          record.has_stray_separator |= field.ends_with(',') || field.ends_with(';');
        }
      }
    } catch (const DataError&) {
      // The records before a faulty one still count; reading will report the fault.
      fault_ = std::current_exception();
    }
  }

  /// The later half of the records is taken to be rows, and shows what each column holds.
  void study_body() {
    const auto body = std::ranges::subrange(records_.begin() + std::ssize(records_) / 2, records_.end());
    std::map<std::size_t, std::size_t> widths;
    for (const Record& record : body) ++widths[record.cells.size()];
    const auto votes = [](const auto& item) { return std::pair(item.second, item.first); };
    const std::size_t width = std::ranges::max_element(widths, {}, votes)->first;
    is_used_.resize(width);
    std::vector<int> lead(width);
    for (const Record& record : body) {
      for (std::size_t k = 0; k < width && record.cells.size() == width; ++k) {
        if (record[k] != Cell::empty) is_used_[k] = true;
        lead[k] += record[k] == Cell::number ? 1 : record[k] == Cell::word ? -1 : 0;
      }
    }
    for (const int each : lead) is_numeric_.push_back(each > 0);
    has_numbers_ = std::ranges::count(is_numeric_, true) > 0;
  }

  bool is_row(const Record& record) const {
    std::size_t numbers = 0;
    for (std::size_t k = 0; k < is_numeric_.size(); ++k) {
      if (is_numeric_[k] && record[k] == Cell::word) return false;
      numbers += is_numeric_[k] && record[k] == Cell::number ? 1 : 0;
    }
    // "Rows, 344" above a wider table is no row.
    const bool is_remark = record[0] == Cell::word && record.filled <= 2 && std::ranges::count(is_used_, true) > 3;
    return numbers > 0 && !is_remark;
  }

  /// pandas and R leave the name of the first column empty.
  bool names_every_column(const Record& record) const {
    for (std::size_t k = 1; k < is_used_.size(); ++k) {
      if (is_used_[k] && record[k] == Cell::empty) return false;
    }
    return true;
  }

  void place_header(const ReadOptions& options) {
    const auto first_row = std::ranges::find_if(records_, [&](const Record& record) { return is_row(record); });
    layout_.has_header = options.header.value_or(first_row != records_.begin());
    if (options.skip || !layout_.has_header || first_row == records_.begin()) return;
    // What stands before a blank line is a title, if a header can follow.
    auto from = records_.begin();
    for (auto at = from; first_row != records_.end() && at != first_row; ++at) {
      if (at->follows_blank && !from->follows_blank && names_every_column(*at)) from = at;
    }
    const auto could_be_header = [&](const Record& record) {
      const bool has_rows_shape = record.cells.size() == is_used_.size() || is_used_.back();
      return names_every_column(record) && has_rows_shape && record.filled <= is_used_.size();
    };
    auto header = std::find_if(from, first_row, could_be_header);
    // In aligned text a title has many fields, so the header is the nearest line of the right width.
    for (auto at = header; layout_.separator.mark == ' ' && first_row != records_.end() && at != first_row; ++at) {
      if (at->cells.size() == is_used_.size()) header = at;
    }
    if (header == first_row) header = first_row == records_.end() ? records_.begin() : first_row - 1;
    first_ = header - records_.begin();
  }

  void measure() {
    const Record& first = records_[first_];
    layout_.first_line = first.line;
    layout_.has_title = first_ > 0;
    layout_.columns = std::max<std::size_t>(first.filled, 1);
    for (std::size_t k = layout_.columns; k < std::min(first.cells.size(), is_used_.size()); ++k) {
      if (is_used_[k]) layout_.columns = k + 1;
    }
    for (const Record& record : std::ranges::subrange(records_.begin() + first_, records_.end())) {
      if (record.is_misquoted || record.cells.size() < layout_.columns || record.filled > layout_.columns) continue;
      ++fitting_;
      score_ += 1 + static_cast<double>(std::ranges::count(record.cells, Cell::number)) / layout_.columns;
    }
    score_ *= static_cast<double>(fitting_) / static_cast<double>(records_.size() - first_);
    score_ *= static_cast<double>(fitting_) / static_cast<double>(records_.size() - first_);
  }

  std::vector<Record> records_;
  std::exception_ptr fault_;
  std::vector<bool> is_used_;
  std::vector<bool> is_numeric_;
  bool has_numbers_ = false;
  std::size_t first_ = 0;
  std::size_t fitting_ = 0;
  double score_ = 0;
  TextLayout layout_;
};

/// The mark that more of the numbers show.
char find_decimal(Records records, const TextLayout& layout, bool is_whole) {
  std::ptrdiff_t lead = 0;
  std::ptrdiff_t last = 0;
  try {
    records.skip_to(layout.first_line);
    if (layout.has_header) records.next();
    constexpr std::ptrdiff_t enough = 100;
    while (std::abs(lead) < enough && records.next()) {
      lead += std::exchange(last, 0);
      for (const std::string_view field : records.fields()) {
        const char mark = field.find_first_of(".,") == std::string_view::npos ? 0 : decimal_mark_of(trimmed(field));
        last += mark == '.' ? 1 : mark == ',' ? -1 : 0;
      }
    }
  } catch (const DataError&) {
    is_whole = true;
  }
  if (is_whole) lead += last;
  if (lead == 0) return 0;
  return lead > 0 ? '.' : ',';
}

}  // namespace

TextLayout find_layout(const std::string& start, bool is_whole, const ReadOptions& options, const std::string& source) {
  const auto read_with = [&](Separator separator) {
    return Reading(Records(start, nullptr, separator, source), separator, is_whole, options);
  };
  Reading best = read_with({options.separator != 0 ? options.separator : '\n'});
  if (options.separator == 0) {
    double best_score = 0;
    // The first wins a tie, so those that are rarer within fields come first.
    for (const Separator separator : {Separator{'\t'}, {';'}, {'|'}, {','}, {' '}, {' ', true}}) {
      Reading reading = read_with(separator);
      // Another separator must not get round a limit by seeing fewer columns.
      if (separator.mark != ' ' && reading.layout().columns == 0 && reading.fault() && best_score == 0) best = reading;
      if (!reading.is_plausible() || reading.score() <= best_score) continue;
      best_score = reading.score();
      best = std::move(reading);
    }
  }
  TextLayout layout = best.layout();
  if (layout.columns == 0 && best.fault()) std::rethrow_exception(best.fault());
  layout.decimal = find_decimal(Records(start, nullptr, layout.separator, source), layout, is_whole);
  return layout;
}

}  // namespace mixden::detail

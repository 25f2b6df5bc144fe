#include "data/text_header.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "core/names.hpp"
#include "core/numbers.hpp"
#include "data/dates.hpp"

namespace mixden::detail {
namespace {

using Cell = TextSample::Cell;
using Record = TextSample::Record;

bool is_dashes(std::string_view text) { return text.find_first_not_of("-=:_") == std::string_view::npos; }

/// Whether a text looks like a unit, such as [mag], °C, % or m/s.
bool is_unit(std::string_view text) {
  constexpr std::string_view words =
      " m km cm mm um nm in ft mi g kg mg t lb lbs l ml mol ppm ppb s ms sec min h hr hours d dy days mo months yr "
      "years k c f deg degc degf degree degrees rad pa hpa kpa mpa bar mbar psi n j kj kcal w kw mw kwh mwh v mv a ma "
      "hz khz rpm db mph kph kt kts knots mag pct percent count usd eur gbp chf jpy meters metres seconds minutes ";
  if (text.starts_with('[') || text.starts_with('(') || text == "%" || is_currency_sign(text)) return true;
  if (text.starts_with("°") || text.starts_with("µ") || text.starts_with("μ")) return true;
  const std::string_view word = text.substr(0, text.find_first_of(" /^*-0123456789\xC2"));
  return !word.empty() && words.find(std::string(" ").append(name_key(word)).append(" ")) != std::string_view::npos;
}

class HeaderFinder {
 public:
  explicit HeaderFinder(const TextSample& sample)
      : sample_(sample), records_(sample.records), rows_(std::span(records_).subspan(sample.first_row)) {}

  /// Absent if no record above the rows has a name for each column.
  std::optional<std::size_t> best_header() const {
    std::optional<std::size_t> best;
    for (std::size_t at = end_of_title(); at < sample_.first_row; ++at) {
      if (could_be_header(records_[at]) && (!best || displaces(records_[at], records_[*best]))) best = at;
    }
    return best;
  }

  /// Whether the rows have one field more than this header, and plainly names in the first.
  bool has_row_names(const Record& header) const {
    const std::size_t width = sample_.width();
    if (rows_.empty() || header.cells.size() + 1 != width || header.filled + 1 != width || !sample_.is_used.back())
      return false;
    std::set<std::string_view> names;
    for (const Record& row : rows_) {
      if (row.cells.size() == width && !names.insert(row.texts[0]).second) return false;
    }
    if (header.starts_quoted && std::ranges::all_of(rows_, &Record::starts_quoted)) return true;
    // The field too many may also come from a decimal comma, or from a space within a cell.
    if (width == 2) return false;
    const bool may_be_split = sample_.separator.mark == ',' || sample_.is_aligned();
    const auto number = [](const Record& row) { return parse_number(row.texts[0], '.').value_or(NAN); };
    const auto breaks_count = [&](const Record& row, const Record& next) {
      const double step = number(next) - number(row);
      return may_be_split ? step != 1 : !(step > 0 && step == std::floor(step));
    };
    if (!may_be_split && !sample_.is_numeric[0]) return true;
    constexpr std::size_t fewest_between_commas = 5;
    return (!may_be_split || number(rows_[0]) <= 1) &&
           (sample_.separator.mark != ',' || rows_.size() >= fewest_between_commas) &&
           std::ranges::adjacent_find(rows_, breaks_count) == rows_.end();
  }

  /// Whether a record between the header and the rows describes the columns, and is not a row with stray words.
  bool is_annotation(const Record& record, bool follows_units) const {
    if (rows_.empty()) return false;
    if (record.is_comment || std::ranges::all_of(record.texts, is_dashes))
      return std::ranges::count(record.cells, Cell::word) > 0;
    std::set<std::string_view> words;
    bool has_unit = false;
    for (std::size_t k = 0; k < std::min(sample_.width(), record.cells.size()); ++k) {
      const std::string& text = record.texts[k];
      // A ratio has the unit 1.
      if (record[k] == Cell::number && text != "1") return false;
      if (record[k] != Cell::word || is_dashes(text)) continue;
      const auto repeats = [&](const Record& row) { return row[k] == Cell::word && row.texts[k] == text; };
      if (std::ranges::any_of(rows_, repeats) || parse_date(text, true) || parse_date(text, false)) return false;
      if (!sample_.is_numeric[k]) continue;
      has_unit |= is_unit(text);
      if (is_letter(text[0]) || !is_ascii(text)) words.insert(text);
    }
    const bool has_gaps = std::ranges::count(record.cells, Cell::empty) >= 2;
    return has_unit || words.size() >= (follows_units || has_gaps ? 1 : 2);
  }

 private:
  /// pandas and R leave the name of the first column empty.
  bool names_every_column(const Record& record) const {
    for (std::size_t k = 1; k < sample_.width(); ++k) {
      if (sample_.is_used[k] && record[k] == Cell::empty) return false;
    }
    return true;
  }

  /// What stands before a blank line is a title, if a header can follow.
  std::size_t end_of_title() const {
    for (std::size_t at = 0; !rows_.empty() && at < sample_.first_row; ++at) {
      if (records_[at].follows_blank && names_every_column(records_[at])) return at;
    }
    return 0;
  }

  bool could_be_header(const Record& record) const {
    const bool has_rows_shape = record.cells.size() == sample_.width() || sample_.is_used.back();
    return names_every_column(record) && has_rows_shape && record.filled <= sample_.width();
  }

  /// A title or a row of group names often has numbers or repeats.
  static bool has_distinct_words(const Record& record) {
    std::set<std::string_view> names;
    for (std::size_t k = 0; k < record.filled; ++k) {
      if (record[k] != Cell::empty && (record[k] != Cell::word || !names.insert(record.texts[k]).second)) return false;
    }
    return true;
  }

  bool is_mostly_units(const Record& record) const {
    int lead = 0;
    for (std::size_t k = 0; k < sample_.width(); ++k) {
      if (sample_.is_numeric[k] && record[k] == Cell::word)
        lead += is_unit(record.texts[k]) || is_dashes(record.texts[k]) ? 1 : -1;
    }
    return lead >= 0;
  }

  /// Whether a later record is the likelier header.
  bool displaces(const Record& later, const Record& header) const {
    if (rows_.empty()) return false;
    if (!has_distinct_words(header)) return sample_.is_aligned() || has_distinct_words(later);
    if (!has_distinct_words(later)) return false;
    if (header.is_comment && !later.is_comment) return true;
    // In aligned text a title has many fields, so the header is the nearest line of the right width.
    return sample_.is_aligned() && !is_mostly_units(later);
  }

  const TextSample& sample_;
  const std::vector<Record>& records_;
  /// The records from the first row on. Empty unless the table has numbers.
  std::span<const Record> rows_;
};

}  // namespace

TextHeader find_header(const TextSample& sample, const ReadOptions& options) {
  const std::vector<Record>& records = sample.records;
  const std::size_t comments = std::ranges::find_if_not(records, &Record::is_comment) - records.begin();
  const TextHeader none{.exists = false,
                        .first = options.skip || comments == records.size() ? 0 : std::min(comments, sample.first_row)};
  if (!options.header.value_or(sample.first_row > 0)) return none;
  const HeaderFinder finder(sample);
  TextHeader header;
  if (!options.skip && sample.first_row > 0) {
    const std::optional<std::size_t> best = finder.best_header();
    if (!best && !options.header && comments >= sample.first_row && sample.first_row < records.size()) return none;
    header.first = best.value_or(sample.first_row < records.size() ? sample.first_row - 1 : 0);
  }
  header.has_row_names = finder.has_row_names(records[header.first]);
  for (std::size_t at = header.first + 1; at < sample.first_row; ++at, ++header.unit_records) {
    if (!finder.is_annotation(records[at], header.unit_records > 0)) break;
  }
  return header;
}

}  // namespace mixden::detail

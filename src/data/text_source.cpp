#include <algorithm>

#include "core/fail.hpp"
#include "data/cell_reader.hpp"
#include "data/date_order.hpp"
#include "data/limits.hpp"
#include "data/sources.hpp"
#include "data/text_layout.hpp"
#include "data/text_stream.hpp"
#include "data/totals.hpp"

namespace mixden::detail {
namespace {

/// Reads enough text to find the layout by. True if that is the whole file.
bool read_start(TextStream& stream, std::string& start, std::size_t skipped_lines) {
  constexpr std::size_t least_bytes = std::size_t{1} << 17U;
  constexpr std::size_t least_lines = 20;
  std::size_t lines = 0;
  while ((start.size() < least_bytes || lines < least_lines + skipped_lines) && start.size() < max_record_bytes) {
    const std::size_t before = start.size();
    if (!stream.read(start, 1)) return true;
    lines += count_lines(std::string_view(start).substr(before));
  }
  return false;
}

/// Backticks close a table that was copied from Markdown.
bool is_comment(std::string_view field) { return field == "#" || field.starts_with("# ") || field == "```"; }

std::vector<Table::Column> columns_of(const TextLayout& layout, std::optional<bool> day_first = {}) {
  std::vector<Table::Column> columns(layout.names.size());
  for (std::size_t k = 0; k < columns.size(); ++k) columns[k] = {.name = layout.names[k], .day_first = day_first};
  return columns;
}

/// The file's own layout, unless only what a model remembers gives the columns that it needs.
TextLayout choose_layout(const TextStart& start, ReadOptions options, const Remembered& remembered) {
  const auto serves = [&](const TextLayout& layout) {
    const Table empty(columns_of(layout));
    return std::ranges::all_of(remembered.columns, [&](const std::string& name) { return empty.has_column(name); });
  };
  const ReadOptions& told = remembered.told;
  TextLayout own = find_layout(start, options);
  if (remembered.columns.empty() || serves(own)) return own;
  if (options.separator == 0) options.separator = told.separator;
  TextLayout layout = find_layout(start, options);
  if (serves(layout)) return layout;
  // Words above numbers are plainly a header.
  if (!options.header && (told.header != false || !layout.has_numbers)) options.header = told.header;
  layout = find_layout(start, options);
  if (serves(layout)) return layout;
  if (options.skip || !told.skip) return own;
  options.skip = told.skip;
  layout = find_layout(start, options);
  // Only a header can prove that the skipped lines were no rows.
  return layout.has_header && serves(layout) ? layout : own;
}

CellReader::Marks choose_marks(const TextLayout& layout, const ReadOptions& options, const ReadOptions& remembered) {
  const char separator = layout.separator.mark;
  if (options.decimal != 0) return {options.decimal, true, separator};
  // Another separator means that another program, perhaps in another country, wrote the file.
  const bool is_alike = layout.decimal == 0 || layout.shows_both_marks
                            ? separator == remembered.separator || layout.names.size() == 1
                            : layout.decimal == remembered.decimal;
  if (remembered.decimal != 0 && is_alike) return {remembered.decimal, true, separator};
  return {layout.decimal, !layout.shows_both_marks && can_be_certain(layout.decimal, separator), separator};
}

class TextSource final : public TableSource {
 public:
  TextSource(const std::filesystem::path& path, const ReadOptions& options, const Remembered& remembered)
      : stream_(path, options.encoding.empty() ? remembered.told.encoding : options.encoding, options.encoding.empty()),
        options_(options) {
    TextStart start{.source = stream_.name()};
    start.is_whole = read_start(stream_, start.text, options.skip.value_or(remembered.told.skip.value_or(0)));
    layout_ = choose_layout(start, options, remembered);
    if (layout_.names.empty()) fail<DataError>("{} is empty", stream_.name());
    cells_.emplace(choose_marks(layout_, options, remembered.told), options.missing);
    const Records::More more = [this](std::string& text) { return stream_.read(text, records_->line()); };
    records_.emplace(std::move(start.text), start.is_whole ? nullptr : more, layout_.separator, stream_.name());
    records_->skip_to(layout_.first_line);
    if (layout_.has_header && records_->next()) check_quotes();
    for (std::size_t k = 0; k < layout_.unit_lines.size(); ++k) records_->next();
    empty_ = columns_of(layout_, options.day_first);
    orders_.resize(empty_.size());
    verbatim_ = verbatim_columns(Table(empty_, {stream_.name()}), options);
  }

  std::optional<Table> next() override {
    const bool is_first = !std::exchange(has_given_, true);
    if (is_first) has_record_ = next_record();
    if (!is_first && !has_record_) return std::nullopt;
    Table block = read_block(is_first);
    if (options_.all_rows) return block;
    if (has_record_) totals_.add(block);
    const std::size_t rows = block.rows() - (has_record_ ? 0 : totals_.summary_rows(block));
    if (rows == block.rows()) return block;
    totals_note_ = fmt::format("{}: left out the last {} row(s) as totals; if they are data, say --all-rows",
                               block.place(rows), block.rows() - rows);
    return block.subrows(0, rows);
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    const auto note = [&](bool applies, const std::string& text) {
      if (applies) notes.push_back(fmt::format("{}: {}", stream_.name(), text));
    };
    note(layout_.has_title, fmt::format("skipped the text above line {} as a title", layout_.first_line));
    note(!layout_.has_header, "it has no header, so its columns are column1, column2 and so on");
    for (const std::size_t line : layout_.unit_lines)
      note(true, fmt::format("skipped line {} as units or remarks below the header", line));
    note(layout_.has_row_names, "its header is one name short, so its first column is taken for the names of the rows");
    note(cells_->decimal() == ',', "numbers have decimal commas");
    note(records_->blanks() > 0, fmt::format("skipped {} blank row(s)", records_->blanks()));
    note(comments_ > 0, fmt::format("skipped {} comment(s) among the rows", comments_));
    if (!totals_note_.empty()) notes.push_back(totals_note_);
    return notes;
  }

 private:
  /// Reads one record ahead, so as to know which block is the last.
  Table read_block(bool is_first) {
    const std::size_t most_rows = block_rows_for(empty_.size());
    std::vector<Table::Column> columns = empty_;
    for (Table::Column& column : columns) column.values.reserve(is_first ? 0 : most_rows);
    std::vector<std::size_t> lines;
    for (std::size_t bytes = 0; has_record_ && lines.size() < most_rows && bytes < block_bytes;
         has_record_ = next_record()) {
      lines.push_back(records_->line());
      const std::vector<std::string_view>& fields = records_->fields();
      for (const std::string_view* field = fields.data(); Table::Column & column : columns) {
        if (cells_->add(*field, column)) bytes += field->size();
        ++field;
      }
      for (const std::size_t k : verbatim_) columns[k].verbatim.emplace_back(fields[k]);
    }
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (!columns[k].texts.empty()) columns[k].texts.resize(lines.size());
      orders_[k].settle(columns[k]);
    }
    return {std::move(columns),
            {stream_.name(), std::move(lines), "line", options_, layout_.separator.mark, cells_->decimal()}};
  }

  void check_quotes() const {
    if (records_->is_misquoted())
      fail<DataError>("{}, line {}: text follows a closing quote", stream_.name(), records_->line());
  }

  bool next_record() {
    const std::size_t width = empty_.size();
    for (; records_->next(); ++comments_) {
      check_quotes();
      const std::vector<std::string_view>& fields = records_->fields();
      if (fields.size() >= width &&
          std::all_of(fields.begin() + width, fields.end(), std::mem_fn(&std::string_view::empty)))
        return true;
      if (!records_->starts_quoted() && is_comment(fields[0])) continue;
      fail<DataError>("{}, line {}: it has {} field(s), but the {} has {}{}", stream_.name(), records_->line(),
                      fields.size(), layout_.has_header && !layout_.has_row_names ? "header" : "first row", width,
                      fields.size() > width ? "; a field that holds the separator needs quotes" : "");
    }
    return false;
  }

  TextStream stream_;
  ReadOptions options_;
  TextLayout layout_;
  std::optional<Records> records_;
  std::optional<CellReader> cells_;
  std::vector<Table::Column> empty_;
  std::vector<DateOrder> orders_;
  std::vector<std::size_t> verbatim_;
  TotalsWatch totals_;
  std::string totals_note_;
  std::size_t comments_ = 0;
  bool has_given_ = false;
  /// Whether `records_` holds a row that no block has yet.
  bool has_record_ = false;
};

}  // namespace

std::unique_ptr<TableSource> open_text(const std::filesystem::path& path, const ReadOptions& options,
                                       const Remembered& remembered) {
  return std::make_unique<TextSource>(path, options, remembered);
}

}  // namespace mixden::detail

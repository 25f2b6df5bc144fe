#include <algorithm>

#include "core/fail.hpp"
#include "data/cells.hpp"
#include "data/limits.hpp"
#include "data/names.hpp"
#include "data/sources.hpp"
#include "data/text_layout.hpp"
#include "data/text_stream.hpp"
#include "data/totals.hpp"

namespace mixden::detail {
namespace {

/// Reads enough to find the layout by, and tells whether that is all.
bool read_start(TextStream& stream, std::string& start, std::size_t skipped_lines) {
  constexpr std::size_t least_bytes = std::size_t{1} << 17U;
  constexpr std::size_t least_lines = 20;
  std::size_t lines = 0;
  while ((start.size() < least_bytes || lines < least_lines + skipped_lines) && start.size() < max_record_bytes) {
    const std::size_t before = start.size();
    if (!stream.read(start)) return true;
    lines += std::max(std::count(start.begin() + before, start.end(), '\n'),
                      std::count(start.begin() + before, start.end(), '\r'));
  }
  return false;
}

class TextSource final : public TableSource {
 public:
  TextSource(const std::filesystem::path& path, const ReadOptions& options) : stream_(path, options.encoding) {
    std::string start;
    const bool is_whole = read_start(stream_, start, options.skip.value_or(0));
    layout_ = find_layout(start, is_whole, options, stream_.name());
    if (layout_.columns == 0) fail<DataError>("{} is empty", stream_.name());
    // Semicolons come from countries where 1.234 is over a thousand.
    cells_.emplace(CellReader::Marks{options.decimal, layout_.decimal, layout_.separator.mark != ';'}, options.missing);
    const Records::More more = [this](std::string& text) { return stream_.read(text); };
    records_.emplace(std::move(start), is_whole ? nullptr : more, layout_.separator, stream_.name());
    records_->skip_to(layout_.first_line);
    if (layout_.has_header) next_record();
    for (std::size_t k = 0; k < layout_.columns; ++k) {
      empty_.push_back(
          {.name = layout_.has_header ? std::string(trimmed(checked(records_->fields()[k]))) : numbered_column(k),
           .day_first = options.day_first});
    }
    verbatim_ = verbatim_columns(Table(empty_, {stream_.name()}), options);
  }

  std::optional<Table> next() override {
    const std::size_t most_rows = block_rows_for(empty_.size());
    std::vector<Table::Column> columns = empty_;
    std::vector<std::size_t> lines;
    for (std::size_t bytes = 0; lines.size() < most_rows && bytes < block_bytes && next_record();) {
      if (lines.empty() && has_given_) {
        for (Table::Column& column : columns) column.values.reserve(most_rows);
      }
      lines.push_back(records_->line());
      const std::vector<std::string_view>& fields = records_->fields();
      for (std::size_t k = 0; k < columns.size(); ++k) {
        if (cells_->add(fields[k], columns[k])) bytes += checked(fields[k]).size();
      }
      for (const std::size_t k : verbatim_) columns[k].verbatim.emplace_back(fields[k]);
    }
    if (std::exchange(has_given_, true) && lines.empty()) return std::nullopt;
    for (Table::Column& column : columns) {
      if (!column.texts.empty()) column.texts.resize(lines.size());
    }
    Table block(std::move(columns), {stream_.name(), std::move(lines), "line"});
    totals_.add(block);
    return block;
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    const auto note = [&](bool applies, const std::string& text) {
      if (applies) notes.push_back(fmt::format("{}: {}", stream_.name(), text));
    };
    note(layout_.has_title, fmt::format("skipped the text above line {} as a title", layout_.first_line));
    note(!layout_.has_header, "it has no header, so its columns are column1, column2 and so on");
    note(cells_->decimal() == ',', "numbers have decimal commas");
    note(stream_.has_guessed(), "read as Windows-1252, since it is not UTF-8; --encoding names another");
    note(records_->blanks() > 0, fmt::format("skipped {} blank row(s)", records_->blanks()));
    if (!totals_.place().empty())
      notes.push_back(
          fmt::format("{}: this last row holds the sums of those above; delete it unless it is data", totals_.place()));
    return notes;
  }

 private:
  bool next_record() {
    if (!records_->next()) return false;
    if (records_->is_misquoted())
      fail<DataError>("{}, line {}: text follows a closing quote", stream_.name(), records_->line());
    const std::vector<std::string_view>& fields = records_->fields();
    if (fields.size() < layout_.columns ||
        !std::all_of(fields.begin() + layout_.columns, fields.end(), std::mem_fn(&std::string_view::empty))) {
      fail<DataError>("{}, line {}: it has {} field(s), but the {} has {}{}", stream_.name(), records_->line(),
                      fields.size(), layout_.has_header ? "header" : "first row", layout_.columns,
                      fields.size() > layout_.columns ? "; a field that holds the separator needs quotes" : "");
    }
    return true;
  }

  std::string_view checked(std::string_view field) const {
    if (is_utf8(field)) return field;
    fail<DataError>("{}, line {}: it is not UTF-8, though earlier text is; save the file in one encoding",
                    stream_.name(), records_->line());
  }

  TextStream stream_;
  TextLayout layout_;
  std::optional<Records> records_;
  std::optional<CellReader> cells_;
  std::vector<Table::Column> empty_;
  std::vector<std::size_t> verbatim_;
  TotalsWatch totals_;
  bool has_given_ = false;
};

}  // namespace

std::unique_ptr<TableSource> open_text(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<TextSource>(path, options);
}

}  // namespace mixden::detail

#include "data/arrow_source.hpp"

#include <algorithm>
#include <system_error>

#include "core/fail.hpp"
#include "data/arrow_field.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "data/date_order.hpp"
#include "data/limits.hpp"
#include "data/pandas_metadata.hpp"
#include "data/sources.hpp"

namespace mixden::detail {
namespace {

class StreamBatches final : public ArrowBatches {
 public:
  explicit StreamBatches(ArrowArrayStream& stream) : stream_(stream) {}

  const ArrowSchema& schema() override {
    check(stream_->get_schema(stream_.get(), schema_.get()));
    return *schema_;
  }

  const ArrowArray* next() override {
    batch_.reset();
    check(stream_->get_next(stream_.get(), batch_.get()));
    return batch_->release ? batch_.get() : nullptr;
  }

 private:
  void check(int status) {
    if (status == 0) return;
    const char* const message = stream_->get_last_error(stream_.get());
    fail<DataError>("its stream failed: {}", message ? message : std::generic_category().message(status));
  }

  Released<ArrowArrayStream> stream_;
  Released<ArrowSchema> schema_;
  Released<ArrowArray> batch_;
};

void clear_cell(Table::Column& column, std::size_t row) {
  column.values[row] = NAN;
  if (!column.texts.empty()) column.texts[row].clear();
  if (!column.verbatim.empty()) column.verbatim[row].clear();
}

class ArrowSource final : public TableSource {
 public:
  ArrowSource(std::unique_ptr<ArrowBatches> batches, ReadOptions options, std::string name)
      : batches_(std::move(batches)), options_(std::move(options)), name_(std::move(name)) {
    guarded([&] { choose_fields(batches_->schema()); });
    std::vector<Table::Column> columns;
    if (range_) columns.push_back({.name = range_->name, .arrow_format = "l"});
    for (const Field& field : fields_) columns.push_back(field.cells.heading);
    empty_ = Table(std::move(columns), origin(0));
    for (const std::size_t k : verbatim_columns(empty_, options_)) {
      if (!range_ || k > 0) fields_[k - (range_ ? 1 : 0)].cells.is_verbatim = true;
    }
    orders_.resize(fields_.size());
  }

  /// Blocks have the size that a text file's have, whatever the sizes of the batches.
  std::optional<Table> next() override {
    const std::size_t most = block_rows_for(fields_.size());
    std::optional<Table> block;
    guarded([&] {
      while ((!block || block->rows() < most) && has_rows()) {
        Table part = read(std::min<std::size_t>(most - (block ? block->rows() : 0), batch_->length - used_));
        block ? block->append(std::move(part)) : void(block = std::move(part));
      }
    });
    if (!std::exchange(has_given_, true) && !block) return empty_;
    return block && !options_.missing.empty() ? without_marks(*block, options_.missing) : std::move(block);
  }

 private:
  struct Field {
    ArrowField cells;
    /// The field's index among the children of a batch.
    std::size_t child;
  };

  template <class Action>
  void guarded(Action action) {
    try {
      action();
    } catch (const DataError& error) {
      batches_.reset();
      fail<DataError>("{}: {}", name_, error.what());
    }
  }

  void choose_fields(const ArrowSchema& schema) {
    is_struct_ = std::string_view(schema.format) == "+s";
    const std::size_t count = is_struct_ ? schema.n_children : 1;
    if (count == 0) fail<DataError>("it has no columns");
    if (count > max_columns) fail<DataError>("it has more than the limit of {} columns", max_columns);
    for (std::size_t k = 0; k < count; ++k) {
      fields_.push_back({ArrowField(is_struct_ ? *schema.children[k] : schema, options_.decimal), k});
      fields_.back().cells.heading.day_first = options_.day_first;
    }
    if (const auto json = metadata_of(schema, "pandas")) follow(PandasMetadata::parse(*json));
  }

  /// Arranges the columns as in the frame's CSV: the index comes first, and pandas' placeholders are no names.
  void follow(const PandasMetadata& pandas) {
    const auto is_among = [](const std::vector<std::string>& names, const Field& field) {
      return std::ranges::count(names, field.cells.heading.name) > 0;
    };
    std::ranges::sort(fields_, {},
                      [&](const Field& field) { return std::pair(!is_among(pandas.index, field), field.child); });
    for (Field& field : fields_) {
      field.cells.heading.is_categorical |= is_among(pandas.categorical, field);
      if (field.cells.heading.name.starts_with("__index_level_")) field.cells.heading.name.clear();
    }
    // Programs that filter a table pass its metadata on unchanged, so the range is trusted only if the rows agree.
    const std::optional<std::size_t> rows = batches_->rows();
    const auto is_namesake = [&](const Field& field) { return field.cells.heading.name == pandas.range->name; };
    if (pandas.range && rows && pandas.range->rows == static_cast<double>(*rows) &&
        std::ranges::none_of(fields_, is_namesake))
      range_ = pandas.range;
  }

  bool has_rows() {
    while (batches_ && (!batch_ || std::cmp_greater_equal(used_, batch_->length))) {
      batch_ = batches_->next();
      used_ = 0;
      if (!batch_) batches_.reset();
    }
    if (batches_ && is_struct_ && std::cmp_not_equal(batch_->n_children, fields_.size()))
      fail<DataError>("a batch has {} columns, but the schema has {}", batch_->n_children, fields_.size());
    return batches_ != nullptr;
  }

  Table::Origin origin(std::size_t rows) const {
    return {
        .source = name_, .positions = row_range(done_, done_ + rows), .told = options_, .decimal = options_.decimal};
  }

  Table read(std::size_t rows) {
    std::vector<Table::Column> columns;
    if (range_) {
      columns.push_back(empty_.columns()[0]);
      for (std::size_t row = done_; row < done_ + rows; ++row)
        columns[0].values.push_back(range_->start + range_->step * static_cast<double>(row));
    }
    const ArrowSlice slice(*batch_, used_, rows);
    for (std::size_t k = 0; const Field& field : fields_) {
      columns.push_back(is_struct_ ? field.cells.read(*batch_->children[field.child], slice.place(0), rows)
                                   : field.cells.read(*batch_, used_, rows));
      if (is_struct_ && batch_->null_count != 0) clear_null_rows(slice, columns.back());
      orders_[k++].settle(columns.back());
    }
    Table part(std::move(columns), origin(rows));
    used_ += rows;
    done_ += rows;
    return part;
  }

  /// In an array of structs a whole row can be null, whatever its fields hold.
  static void clear_null_rows(const ArrowSlice& slice, Table::Column& column) {
    for (std::size_t row = 0; row < slice.rows; ++row) {
      if (slice.is_null(row)) clear_cell(column, row);
    }
    std::erase_if(column.spellings, [&](const auto& spelt) { return slice.is_null(spelt.first); });
  }

  /// Null once the batches have ended or failed.
  std::unique_ptr<ArrowBatches> batches_;
  ReadOptions options_;
  std::string name_;
  bool is_struct_ = false;
  std::vector<Field> fields_;
  std::vector<DateOrder> orders_;
  /// A pandas index that no field stores. It becomes the first column.
  std::optional<PandasMetadata::Range> range_;
  Table empty_;
  const ArrowArray* batch_ = nullptr;
  /// The rows read so far: of the current batch, and of the whole table.
  std::size_t used_ = 0;
  std::size_t done_ = 0;
  bool has_given_ = false;
};

}  // namespace

std::unique_ptr<TableSource> open_batches(std::unique_ptr<ArrowBatches> batches, const ReadOptions& options,
                                          std::string name) {
  return std::make_unique<ArrowSource>(std::move(batches), options, std::move(name));
}

}  // namespace mixden::detail

std::unique_ptr<mixden::TableSource> mixden::open_arrow(ArrowArrayStream* stream, const ReadOptions& options,
                                                        std::string name) {
  if (!stream || !stream->release) detail::fail<ArgumentError>("the stream of {} is null, or was used before", name);
  auto batches = std::make_unique<detail::StreamBatches>(*stream);
  validate(options);
  return detail::open_batches(std::move(batches), options, std::move(name));
}

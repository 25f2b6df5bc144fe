#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "data/message.hpp"
#include "data/mixden_arrow/tasks.hpp"

namespace mixden::detail {
namespace {

using arrow::Result;
using arrow::Status;
using Array = std::shared_ptr<arrow::Array>;
using Batch = std::shared_ptr<arrow::RecordBatch>;
using Cells = Message::Cells;

std::vector<double> take_doubles(Message& message) {
  const std::string_view bytes = message.take_bytes();
  std::vector<double> values(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

Result<Array> take_numbers(Message& message) {
  arrow::DoubleBuilder numbers;
  for (const double value : take_doubles(message))
    ARROW_RETURN_NOT_OK(std::isnan(value) ? numbers.AppendNull() : numbers.Append(value));
  return numbers.Finish();
}

Result<Array> take_texts(Message& message, std::int64_t rows) {
  arrow::StringBuilder texts;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::string_view text = message.take_bytes();
    ARROW_RETURN_NOT_OK(text.empty() ? texts.AppendNull() : texts.Append(text));
  }
  return texts.Finish();
}

Result<Array> take_regions(Message& message, std::int64_t rows) {
  const auto lows = std::make_shared<arrow::DoubleBuilder>();
  const auto highs = std::make_shared<arrow::DoubleBuilder>();
  const auto intervals = std::make_shared<arrow::StructBuilder>(
      arrow::struct_({arrow::field("low", arrow::float64()), arrow::field("high", arrow::float64())}),
      arrow::default_memory_pool(), std::vector<std::shared_ptr<arrow::ArrayBuilder>>{lows, highs});
  arrow::ListBuilder regions(arrow::default_memory_pool(), intervals);
  for (std::int64_t row = 0; row < rows; ++row) {
    ARROW_RETURN_NOT_OK(regions.Append());
    const std::vector<double> ends = take_doubles(message);
    for (std::size_t k = 0; k < ends.size(); k += 2)
      ARROW_RETURN_NOT_OK(intervals->Append() & lows->Append(ends[k]) & highs->Append(ends[k + 1]));
  }
  return regions.Finish();
}

Result<Array> take_sets(Message& message, std::int64_t rows) {
  const auto labels = std::make_shared<arrow::StringBuilder>();
  arrow::ListBuilder sets(arrow::default_memory_pool(), labels);
  for (std::int64_t row = 0; row < rows; ++row) {
    ARROW_RETURN_NOT_OK(sets.Append());
    for (std::int64_t left = message.take_number(); left > 0; --left)
      ARROW_RETURN_NOT_OK(labels->Append(message.take_bytes()));
  }
  return sets.Finish();
}

Result<Array> take_cells(Message& message, std::int64_t rows) {
  const auto cells = static_cast<Cells>(message.take_number());
  if (cells == Cells::numbers) return take_numbers(message);
  if (cells == Cells::texts) return take_texts(message, rows);
  if (cells == Cells::regions) return take_regions(message, rows);
  return cells == Cells::sets ? take_sets(message, rows) : arrow::MakeEmptyArray(arrow::null());
}

/// Casts the cells to the type that `Predictions::Column::arrow_format` names.
Result<Array> converted(const Array& cells, std::string format) {
  const bool is_empty = cells->length() == 0;
  if (format == "+l" && is_empty) return arrow::MakeEmptyArray(arrow::list(arrow::null()));
  if (format == "+l" || (format.empty() && !is_empty)) return cells;
  // A duration has become seconds, and Arrow cannot read a time of day from a string.
  if (format.empty() || format.starts_with("tD")) format = 'g';
  if (format.starts_with("tt") || format == "n" || format == "U" || format == "vu") format = 'u';
  ArrowSchema schema{};
  schema.format = format.c_str();
  schema.release = [](ArrowSchema* own) { own->release = nullptr; };
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::DataType> type, arrow::ImportType(&schema));
  return is_empty ? arrow::MakeEmptyArray(type) : arrow::compute::Cast(*cells, type);
}

Result<Batch> take_batch(Message& message) {
  const std::int64_t rows = message.take_number();
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (std::int64_t left = message.take_number(); left > 0; --left) {
    const std::string name(message.take_bytes());
    const std::string format(message.take_bytes());
    ARROW_ASSIGN_OR_RAISE(const Array cells, take_cells(message, rows));
    const Result<Array> column = converted(cells, format);
    if (!column.ok()) return Status::Invalid("in the column \"", name, "\": ", column.status().message());
    columns.push_back(*column);
    fields.push_back(arrow::field(name, columns.back()->type()));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), rows, columns);
}

Result<std::unique_ptr<parquet::arrow::FileWriter>> open_writer(const arrow::Schema& schema,
                                                                const std::shared_ptr<arrow::io::OutputStream>& file) {
  // A row group stays in memory until it is whole.
  constexpr int group_cells = 1 << 21;
  parquet::WriterProperties::Builder pages;
  pages.max_row_group_length(std::max(1024, group_cells / std::max(1, schema.num_fields())));
  pages.compression(arrow::Compression::SNAPPY)->enable_page_checksum();
  // Predictions seldom repeat, so a dictionary would not shrink them.
  for (const std::shared_ptr<arrow::Field>& field : schema.fields()) {
    if (field->type()->id() == arrow::Type::DOUBLE) pages.disable_dictionary(field->name());
  }
  // Arrow's schema is stored too, since Parquet's own has no place for a time zone.
  const auto arrays = parquet::ArrowWriterProperties::Builder().store_schema()->build();
  return parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(), file, pages.build(), arrays);
}

}  // namespace

Status write_parquet() {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(file_descriptor));
  std::unique_ptr<parquet::arrow::FileWriter> writer;
  std::shared_ptr<arrow::Schema> schema = arrow::schema(arrow::FieldVector());
  std::optional<Message> message;
  while ((message = Message::receive(socket_descriptor)) && message->kind() != Message::Kind::end) {
    ARROW_ASSIGN_OR_RAISE(const Batch batch, take_batch(*message));
    // A block without rows may not show its types.
    if (!writer) schema = batch->schema();
    if (batch->num_rows() == 0) continue;
    if (!batch->schema()->Equals(*schema)) return Status::Invalid("the blocks differ in the types of their columns");
    if (!writer) {
      ARROW_ASSIGN_OR_RAISE(writer, open_writer(*schema, file));
    }
    ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*batch));
  }
  if (!message) return Status::Cancelled("nobody is writing");
  if (!writer) {
    ARROW_ASSIGN_OR_RAISE(writer, open_writer(*schema, file));
  }
  ARROW_RETURN_NOT_OK(writer->Close());
  return file->Close();
}

}  // namespace mixden::detail

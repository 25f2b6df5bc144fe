#include <arrow/array.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "data/limits.hpp"
#include "data/message.hpp"
#include "data/mixden_arrow/tasks.hpp"

namespace mixden::detail {
namespace {

using arrow::Status;
using Type = std::shared_ptr<arrow::DataType>;
using Input = std::shared_ptr<arrow::io::RandomAccessFile>;

/// The type whose buffers an array has.
Type stored(const Type& type) {
  return type->id() == arrow::Type::EXTENSION ? static_cast<const arrow::ExtensionType&>(*type).storage_type() : type;
}

/// Whether a column's data are sent. mixden has no use for nested values or bytes, which may be whole images.
bool is_wanted(const Type& declared) {
  const Type type = stored(declared);
  const arrow::Type::type id = type->id();
  if (id == arrow::Type::DICTIONARY) return is_wanted(static_cast<const arrow::DictionaryType&>(*type).value_type());
  return !arrow::is_nested(id) && !arrow::is_binary(id) && id != arrow::Type::BINARY_VIEW &&
         id != arrow::Type::FIXED_SIZE_BINARY;
}

/// Metadata is the number of pairs, and then each key and value behind its length.
std::string_view bytes_of_metadata(const char* metadata) {
  std::size_t size = 0;
  const auto take_number = [&] {
    std::int32_t number = 0;
    std::memcpy(&number, metadata + size, sizeof(number));
    size += sizeof(number);
    return number;
  };
  for (std::int32_t left = metadata ? 2 * take_number() : 0; left > 0; --left) {
    const std::int32_t length = take_number();
    size += length;
  }
  return {metadata, size};
}

void put(Message& message, const ArrowSchema& schema) {
  message.put_bytes(schema.format);
  message.put_bytes(schema.name ? schema.name : "");
  message.put_bytes(bytes_of_metadata(schema.metadata));
  message.put_number(schema.n_children);
  for (std::int64_t k = 0; k < schema.n_children; ++k) put(message, *schema.children[k]);
  message.put_number(schema.dictionary ? 1 : 0);
  if (schema.dictionary) put(message, *schema.dictionary);
}

void put_numbers(Message& message, std::initializer_list<std::int64_t> numbers) {
  for (const std::int64_t number : numbers) message.put_number(number);
}

/// Puts an array that has no children. In the C interface, viewed strings have a last buffer with the sizes of the
/// others.
void put(Message& message, const arrow::ArrayData& array) {
  const bool has_views = stored(array.type)->id() == arrow::Type::STRING_VIEW;
  put_numbers(message,
              {array.length, array.GetNullCount(), array.offset, std::ssize(array.buffers) + (has_views ? 1 : 0)});
  std::vector<std::int64_t> sizes;
  for (const std::shared_ptr<arrow::Buffer>& buffer : array.buffers) {
    message.put_bytes(buffer ? std::string_view(*buffer) : "");
    sizes.push_back(buffer ? buffer->size() : 0);
  }
  if (has_views)
    message.put_bytes({reinterpret_cast<const char*>(sizes.data() + 2), (sizes.size() - 2) * sizeof(sizes[0])});
  put_numbers(message, {0, array.dictionary ? 1 : 0});
  if (array.dictionary) put(message, *array.dictionary);
}

Status send(const Message& message) {
  return message.send(socket_descriptor) ? Status::OK() : Status::Cancelled("nobody is reading");
}

/// The batches have either all the fields of the schema, or the wanted ones. `rows` is −1 if it is unknown.
Status send_table(const arrow::Schema& schema, std::int64_t rows, arrow::RecordBatchIterator batches) {
  ArrowSchema exported;
  ARROW_RETURN_NOT_OK(arrow::ExportSchema(schema, &exported));
  Message heading(Message::Kind::schema);
  heading.put_number(rows);
  put(heading, exported);
  exported.release(&exported);
  ARROW_RETURN_NOT_OK(send(heading));

  std::int64_t sent = 0;
  Message message(Message::Kind::batch);
  for (arrow::Result<std::shared_ptr<arrow::RecordBatch>> next : batches) {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::RecordBatch> batch, std::move(next));
    ARROW_RETURN_NOT_OK(batch->Validate());
    message.clear();
    put_numbers(message, {batch->num_rows(), 0, 0, 0, schema.num_fields()});
    for (int k = 0; const std::shared_ptr<arrow::Field>& field : schema.fields()) {
      if (!is_wanted(field->type())) {
        put_numbers(message, {0, 0, 0, 0, 0, 0});
        k += batch->num_columns() == schema.num_fields() ? 1 : 0;
        continue;
      }
      // mixden follows the offsets of strings without knowing where their buffers end, so they are checked here.
      if (const Status status = batch->column(k)->ValidateFull(); !status.ok())
        return Status::Invalid("in the column \"", field->name(), "\": ", status.message());
      put(message, *batch->column_data(k++));
    }
    message.put_number(0);
    ARROW_RETURN_NOT_OK(send(message));
    sent += batch->num_rows();
  }
  return rows < 0 || sent == rows ? Status::OK() : Status::Invalid("it has ", sent, " rows, but says ", rows);
}

/// Arrow restores a dictionary only if it holds strings, though the file tells which other fields had one.
std::shared_ptr<arrow::Schema> with_categories_marked(const arrow::Schema& schema, const arrow::Schema* written) {
  arrow::FieldVector fields = schema.fields();
  for (int k = 0; written && k < std::min(written->num_fields(), schema.num_fields()); ++k) {
    if (written->field(k)->type()->id() == arrow::Type::DICTIONARY)
      fields[k] = fields[k]->WithMergedMetadata(arrow::key_value_metadata({"mixden:categorical"}, {""}));
  }
  return arrow::schema(fields, schema.metadata());
}

Status read_parquet(const Input& input) {
  // Page by page, so that not even a row group need fit in memory.
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Open(input, pages));
  const std::shared_ptr<parquet::FileMetaData> facts = builder.raw_reader()->metadata();
  parquet::ArrowReaderProperties arrays(false);
  arrays.set_pre_buffer(false);
  arrays.set_batch_size(static_cast<std::int64_t>(block_rows_for(facts->num_columns())));
  // Spark's timestamps are microseconds, and as nanoseconds they would wrap round after the year 2262.
  arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  ARROW_ASSIGN_OR_RAISE(const std::unique_ptr<parquet::arrow::FileReader> reader, builder.properties(arrays)->Build());

  std::shared_ptr<arrow::Schema> schema;
  ARROW_RETURN_NOT_OK(reader->GetSchema(&schema));
  std::vector<int> columns;
  for (const parquet::arrow::SchemaField& each : reader->manifest().schema_fields) {
    if (is_wanted(each.field->type())) columns.push_back(each.column_index);
  }
  std::vector<int> groups(reader->num_row_groups());
  std::iota(groups.begin(), groups.end(), 0);
  ARROW_ASSIGN_OR_RAISE(const auto batches, reader->GetRecordBatchReader(groups, columns));
  return send_table(*with_categories_marked(*schema, reader->manifest().origin_schema.get()), facts->num_rows(),
                    arrow::MakeFunctionIterator([&] { return batches->Next(); }));
}

arrow::ipc::IpcReadOptions on_one_thread() {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  return options;
}

Status read_ipc_file(const Input& input) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(input, on_one_thread()));
  ARROW_ASSIGN_OR_RAISE(const std::int64_t rows, reader->CountRows());
  int next = 0;
  const auto read = [&]() -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
    if (next == reader->num_record_batches()) return nullptr;
    return reader->ReadRecordBatch(next++);
  };
  return send_table(*reader->schema(), rows, arrow::MakeFunctionIterator(read));
}

Status read_ipc_stream(const Input& input) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(input, on_one_thread()));
  ARROW_RETURN_NOT_OK(send_table(*reader->schema(), -1, arrow::MakeFunctionIterator([&] { return reader->Next(); })));
  // The rows of a second stream in the file would be lost.
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> rest, input->Read(1));
  return rest->size() == 0 ? Status::OK() : Status::Invalid("bytes follow the end of the stream");
}

}  // namespace

Status read_file(std::string_view task) {
  ARROW_ASSIGN_OR_RAISE(const Input input, arrow::io::ReadableFile::Open(file_descriptor));
  const bool is_parquet = task == "read-parquet";
  const Status status = is_parquet            ? read_parquet(input)
                        : task == "read-file" ? read_ipc_file(input)
                                              : read_ipc_stream(input);
  if (status.ok()) return Status::OK();
  return status.WithMessage("it cannot be read as ", is_parquet ? "Parquet" : "Arrow",
                            status.IsNotImplemented() ? "" : ", and may be damaged or cut short", ": ",
                            status.message());
}

}  // namespace mixden::detail

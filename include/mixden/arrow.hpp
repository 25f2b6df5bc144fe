#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "mixden/table.hpp"

/// \cond
// The structs of Apache Arrow's C interface, which every program declares for itself. The include guards are the
// standard ones, so this header can be used beside those of Arrow, nanoarrow and DuckDB.
extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowArrayStream*, ArrowArray* out);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};
#endif
}
// NOLINTEND(modernize-macro-to-enum)
/// \endcond

namespace mixden {

/// Reads a stream of record batches from DuckDB, Arrow, Polars or any other producer of Arrow's C interface. A stream
/// of plain arrays is a table of one column. docs/tables.md says what becomes of each type.
///
///     ArrowArrayStream stream;
///     arrow::ExportRecordBatchReader(reader, &stream);
///     estimator.fit(*md::open_arrow(&stream));
///
/// The source takes ownership of the stream and marks `*stream` as released, even if this call throws. Of the options,
/// `missing`, `verbatim`, `decimal` and `day_first` apply. Messages call the table `name`. If the stream fails, this
/// call or the source's `next` throws DataError.
std::unique_ptr<TableSource> open_arrow(ArrowArrayStream* stream, const ReadOptions& options = {},
                                        std::string name = "the table");

/// Copies one array into a column that has the schema's name. The caller keeps ownership of both arguments, and their
/// `release` is ignored, so they can describe any memory in Arrow's layout. Throws DataError if the array does not
/// match the schema.
Table::Column read_arrow_column(const ArrowSchema& schema, const ArrowArray& array);

}  // namespace mixden

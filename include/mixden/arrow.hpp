#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "mixden/table.hpp"

/// \cond
// Apache Arrow's C interface is these structs, which every program declares for itself. The guards are the standard's,
// so this header goes together with those of Arrow, nanoarrow and DuckDB.
// NOLINTBEGIN(modernize-macro-to-enum)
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
/// It takes the stream over, even if it throws, and marks `*stream` as released. Of the options, `missing`, `verbatim`,
/// `decimal` and `day_first` apply. Messages call the table `name`. It, or `next`, throws DataError if the stream
/// fails.
std::unique_ptr<TableSource> open_arrow(ArrowArrayStream* stream, const ReadOptions& options = {},
                                        std::string name = "the table");

/// A copy of one array as a column with the schema's name. The caller keeps both arguments, whose `release` is not
/// looked at, so they can describe any memory that has Arrow's layout. Throws DataError if they do not agree.
Table::Column read_arrow_column(const ArrowSchema& schema, const ArrowArray& array);

}  // namespace mixden

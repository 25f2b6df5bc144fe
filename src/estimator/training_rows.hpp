#pragma once

#include "core/notices.hpp"
#include "data/table_store.hpp"
#include "estimator/schema.hpp"

namespace mixden::detail {

/// Reads the source once, and keeps the rows that can train: those that have a target and, unless `keeps_weightless`,
/// a weight other than 0. Tells `notices` how many were left out, and throws DataError if none remain.
///
/// `schema` is that of a model which is to train further. Without one, the marks of missing cells that the reader was
/// told are added to `options.missing`.
TableStore read_training_rows(TableSource& source, EstimatorOptions& options, const std::optional<Schema>& schema,
                              bool keeps_weightless, std::size_t memory_bytes, const Notices& notices);

}  // namespace mixden::detail

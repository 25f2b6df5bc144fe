#pragma once

#include "data/text_sample.hpp"

namespace mixden::detail {

/// What stands above the rows of a table, by the indices of a sample's records.
struct TextHeader {
  bool exists = true;
  /// The header, or the first row if there is none.
  std::size_t first = 0;
  /// The number of records after the header that hold units or remarks.
  std::size_t unit_records = 0;
  /// Whether the header lacks a field for the first column.
  bool has_row_names = false;
};

/// The sample must have records.
TextHeader find_header(const TextSample& sample, const ReadOptions& options);

}  // namespace mixden::detail

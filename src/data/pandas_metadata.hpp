#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mixden::detail {

/// What pandas notes in the schema of a frame that it turns into Arrow or Parquet.
struct PandasMetadata {
  /// The fields that were the frame's index.
  std::vector<std::string> index;
  /// The fields that were categorical. Parquet stores categories of numbers as plain numbers.
  std::vector<std::string> categorical;

  /// An index of evenly spaced integers, which pandas stores in the metadata and not in a field.
  struct Range {
    std::string name;
    double start;
    double step;
    double rows;
  };
  /// Set only if that index has a name.
  std::optional<Range> range;

  /// The table is whole without these notes, so what cannot be understood of them is passed over.
  static PandasMetadata parse(std::string_view json);
};

}  // namespace mixden::detail

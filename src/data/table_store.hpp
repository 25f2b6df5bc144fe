#pragma once

#include <optional>

#include "data/scratch_file.hpp"
#include "mixden/table.hpp"

namespace mixden::detail {

/// Blocks of a table, kept so that they can be gone through again without parsing: in memory, and once they outgrow
/// it, in a temporary file.
class TableStore {
 public:
  explicit TableStore(std::size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  /// Throws DataError if its columns are not those of the first block.
  void add(Table block);

  std::size_t rows() const { return rows_; }
  std::size_t blocks() const { return held_.size() + written_.size(); }
  /// The columns and the source, without rows.
  const Table& heading() const { return heading_; }
  /// The result is valid until the next call.
  const Table& block(std::size_t index);

 private:
  void write(const Table& block);

  struct Written {
    std::size_t offset;
    std::size_t bytes;
    Table::Origin origin;
  };

  std::size_t memory_bytes_;
  std::size_t bytes_ = 0;
  std::size_t rows_ = 0;
  Table heading_;
  std::vector<Table> held_;
  std::optional<ScratchFile> file_;
  std::vector<Written> written_;
  Table loaded_;
};

}  // namespace mixden::detail

#pragma once

#include "mixden/table.hpp"

namespace mixden::detail {

/// Gives the rows of a table a few at a time. The table must outlive it.
class HeldTable final : public TableSource {
 public:
  explicit HeldTable(const Table& table) : table_(table) {}
  std::optional<Table> next() override;

 private:
  const Table& table_;
  std::optional<std::size_t> done_;
};

/// Gives the rows of a source in blocks of one size, the last aside, whatever blocks they came in. Rows without a
/// place are numbered through the whole source. A source without rows gives one empty block.
class EvenBlocks final : public TableSource {
 public:
  EvenBlocks(TableSource& source, std::size_t rows) : source_(source), rows_(rows) {}
  std::optional<Table> next() override;
  std::vector<std::string> notes() const override { return source_.notes(); }

 private:
  bool pull();

  TableSource& source_;
  std::size_t rows_;
  std::optional<Table> pending_;
  /// How many rows of the pending block have been given.
  std::size_t used_ = 0;
  std::size_t pulled_ = 0;
  bool has_ended_ = false;
};

/// The origin of other rows from the same source.
Table::Origin with_positions(const Table::Origin& origin, std::vector<std::size_t> positions);

/// Numbers the rows of a block that has no places, from `first` on.
void give_places(Table& block, std::size_t first);

/// The numbers from `first` up to `end`, for `Table::select`.
std::vector<std::size_t> row_range(std::size_t first, std::size_t end);

}  // namespace mixden::detail

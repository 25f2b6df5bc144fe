#include "data/blocks.hpp"

#include <algorithm>
#include <numeric>

#include "data/limits.hpp"

namespace mixden::detail {

std::vector<std::size_t> row_range(std::size_t first, std::size_t end) {
  std::vector<std::size_t> rows(end - first);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

Table::Origin with_positions(const Table::Origin& origin, std::vector<std::size_t> positions) {
  return {origin.source, std::move(positions), origin.unit, origin.told, origin.separator, origin.decimal};
}

void give_places(Table& block, std::size_t first) {
  if (!block.origin().positions.empty()) return;
  block = Table(block.columns(), with_positions(block.origin(), row_range(first, first + block.rows())));
}

std::optional<Table> HeldTable::next() {
  if (done_ == table_.rows()) return std::nullopt;
  const std::size_t first = done_.value_or(0);
  done_ = std::min(table_.rows(), first + block_rows_for(table_.columns().size()));
  return table_.subrows(first, *done_ - first);
}

bool EvenBlocks::pull() {
  std::optional<Table> block = has_ended_ ? std::nullopt : source_.next();
  has_ended_ = !block;
  if (has_ended_) return false;
  give_places(*block, pulled_);
  pulled_ += block->rows();
  pending_ = std::move(block);
  used_ = 0;
  return true;
}

std::optional<Table> EvenBlocks::next() {
  const bool is_first = !pending_;
  if (is_first && !pull()) return std::nullopt;
  Table block = pending_->select({});
  while (block.rows() < rows_ && (used_ < pending_->rows() || pull())) {
    const std::size_t first = used_;
    used_ = std::min(pending_->rows(), first + rows_ - block.rows());
    block.append(pending_->subrows(first, used_ - first));
  }
  return block.rows() > 0 || is_first ? std::optional(std::move(block)) : std::nullopt;
}

}  // namespace mixden::detail

#include "data/blocks.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "data/limits.hpp"

namespace mixden::detail {
namespace {

std::size_t usual_rows(const Table& table) {
  return std::max<std::size_t>(16, block_cells / std::max<std::size_t>(1, table.columns().size()));
}

}  // namespace

std::vector<std::size_t> row_range(std::size_t first, std::size_t end) {
  std::vector<std::size_t> rows(end - first);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

void give_places(Table& block, std::size_t first) {
  if (!block.origin().positions.empty()) return;
  block = Table(block.columns(), {block.source(), row_range(first, first + block.rows()), block.origin().unit});
}

std::optional<Table> TableSource::next() {
  if (done_ == table_.rows()) return std::nullopt;
  const std::size_t first = done_.value_or(0);
  done_ = std::min(table_.rows(), first + usual_rows(table_));
  return table_.select(row_range(first, *done_));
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
    block.append(pending_->select(row_range(first, used_)));
  }
  return block.rows() > 0 || is_first ? std::optional(std::move(block)) : std::nullopt;
}

RowProgress::~RowProgress() {
  if (drawn_rows_ == 0) return;
  if (rows_ > drawn_rows_) draw();
  if (isatty(STDERR_FILENO) != 0) std::fputc('\n', stderr);
}

void RowProgress::add(std::size_t rows) {
  rows_ += rows;
  if (is_shown_ && Clock::now() >= due_) draw();
}

void RowProgress::draw() {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const std::string line =
      fmt::format("{}: {} rows, {:.1f} s", task_, rows_, std::chrono::duration<double>(Clock::now() - start_).count());
  std::fputs(fmt::format("{}{}{}", is_terminal ? "\r" : "", line, is_terminal ? "\033[K" : "\n").c_str(), stderr);
  drawn_rows_ = rows_;
  due_ = Clock::now() + std::chrono::milliseconds(is_terminal ? 100 : 5000);
}

}  // namespace mixden::detail

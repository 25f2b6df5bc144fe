#pragma once

#include <span>
#include <vector>

#include "graph/plan.hpp"

namespace mixden::detail {

/// The gradients of large kernels. Tiles only keep the operands. Once all are done, each thread takes a block of a sum
/// through the tiles in order, so there is no copy of the sum, and no cut of it changes a bit.
class LargeSums {
 public:
  LargeSums(const Plan& plan, int threads);

  /// Makes room for a batch, and says whether it is summed here: not if one tile is all, or the operands are too many.
  bool prepare(std::size_t rows);
  bool holds(std::size_t storage) const;
  /// Points the sums' storages at where that tile keeps their operands.
  void direct(std::size_t tile, std::span<void*> addresses);

  std::size_t blocks() const { return blocks_.size(); }
  /// `results` has the address of each storage.
  void add_up(std::size_t block, int worker, std::span<void* const> results);

 private:
  struct Sum {
    const Instruction* instruction;
    /// Tile after tile, and in each line after line.
    Buffer kept{};

    void* line(std::size_t tile, int index) { return kept.data((tile * instruction->width() + index) * tile_rows); }
  };

  struct Range {
    int first;
    int count;
  };

  struct Block {
    std::size_t sum;
    Range inputs;
    Range outputs;
  };

  struct Room {
    Buffer totals;
    Buffer scratch;
    std::vector<void*> table;
  };

  std::vector<Sum> sums_;
  std::vector<Block> blocks_;
  /// For each worker.
  std::vector<Room> rooms_;
  std::size_t scratch_bytes_;
  std::size_t rows_ = 0;
};

}  // namespace mixden::detail

#pragma once

#include <span>
#include <vector>

#include "graph/plan.hpp"

namespace mixden::detail {

/// The gradients of large weight matrices. Each tile only keeps the operands of its product. Once all tiles are done,
/// each thread sums one block of a gradient over the tiles in order. So no thread needs a copy of the gradient, and
/// the size of the blocks changes no bit.
class LargeSums {
 public:
  LargeSums(const Plan& plan, int threads);

  /// Makes room for a batch's operands. False if the batch is a single tile or they would take too much memory; the
  /// caller must then add up these sums as it does the others.
  bool prepare(std::size_t rows);
  /// Whether the storage is one of these sums.
  bool holds(std::size_t storage) const;
  /// Points the sums' storages at where that tile keeps their operands.
  void direct(std::size_t tile, std::span<void*> addresses);

  std::size_t blocks() const { return blocks_.size(); }
  /// Sums one block over all tiles into its place in the result. `results` has the address of each storage.
  void add_up(std::size_t block, int worker, std::span<void* const> results);

 private:
  struct Sum {
    const Instruction* instruction;
    /// The operands: tile after tile, and within a tile line after line.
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

  /// One worker's memory.
  struct Room {
    Buffer totals;
    Buffer scratch;
    std::vector<void*> table;
  };

  std::vector<Sum> sums_;
  std::vector<Block> blocks_;
  std::vector<Room> rooms_;
  std::size_t scratch_bytes_;
  std::size_t rows_ = 0;
};

}  // namespace mixden::detail

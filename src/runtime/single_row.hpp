#pragma once

#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "graph/plan.hpp"
#include "kernels/products.hpp"
#include "runtime/executor.hpp"

namespace mixden::detail {

/// Takes one row through a plan. In a tile all lanes but one would idle, so here an instruction's items go across
/// the lanes instead. Each lane computes what it would in a tile, so the results are the same.
class SingleRow {
 public:
  /// Whether the plan has only the instructions of inference.
  static bool suits(const Plan& plan);

  explicit SingleRow(const Plan& plan);

  /// Allocates nothing. `storages` holds the address of each of the plan's storages.
  void run(const Batch& batch, std::span<void* const> storages);

 private:
  class Builder;

  /// Copies one number, to gather a step's scattered operands into a run. The offsets are bytes into `memory_`.
  struct Move {
    std::uint32_t from;
    std::uint32_t to;
  };

  struct Step {
    const Instruction* instruction;
    /// The element type of the inputs.
    DType dtype;
    std::vector<Move> moves{};
    /// Where each operand's run of numbers begins: as an offset into `memory_`, and as an address.
    std::vector<std::size_t> offsets{};
    std::vector<void*> operands{};
    /// How many of the instruction's items lie across the lanes.
    std::size_t count = 1;
    const Products* products = nullptr;
  };

  void perform(const Step& step, const Batch& batch, std::span<void* const> storages);

  std::vector<Step> steps_;
  Buffer memory_;
  Buffer scratch_;
};

}  // namespace mixden::detail

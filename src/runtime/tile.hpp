#pragma once

#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "graph/plan.hpp"
#include "kernels/products.hpp"
#include "kernels/reductions.hpp"
#include "runtime/executor.hpp"

namespace mixden::detail {

/// One thread's memory for taking a tile of rows through a plan's instructions.
class Tile {
 public:
  explicit Tile(const Plan& plan);

  /// `storages` holds the address of each of the plan's storages.
  void run(const Batch& batch, std::size_t first, std::size_t rows, std::span<void* const> storages);

  /// One step of a tile of sequences. Each port is the address of its lines, one after another, or null to skip it.
  struct Step {
    std::span<void* const> loads;
    std::span<void* const> stores;
    std::uint64_t noise_key;
    /// If not negative, the step ends once this port is stored.
    int last_store = -1;
    /// Of each lane in the batch, for its noise.
    const std::size_t* positions;
  };
  void run(const Step& step, std::size_t rows, std::span<void* const> storages);

 private:
  struct Call {
    const Instruction* instruction;
    Lines lines;
    const Products* products;
    const Reductions* reductions;
  };

  void compute(const Call& call, std::span<void* const> storages);
  void multiply(const Call& call, std::span<void* const> storages);

  Buffer memory_;
  Buffer scratch_;
  std::vector<void*> table_;
  std::vector<Call> calls_;
};

}  // namespace mixden::detail

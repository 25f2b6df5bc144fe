#pragma once

#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "graph/plan.hpp"
#include "kernels/products.hpp"
#include "kernels/reductions.hpp"
#include "runtime/executor.hpp"

namespace mixden::detail {

/// Runs the kernel that suits an `outer_rows` instruction on one item, or on part of its lines.
void outer_rows(const Instruction& instruction, const Lines& item, void* totals, bool adds, void* scratch);

/// One thread's memory for taking a tile of rows through a plan's instructions.
class Tile {
 public:
  explicit Tile(const Plan& plan);

  /// What becomes of the plan's product sums.
  struct Summing {
    /// Whether they add to what they hold, or start afresh.
    bool adds = true;
    /// Whether the large ones only copy their lines, one after another, to the address of their sum.
    bool keeps = false;
  };
  /// `storages` holds the address of each of the plan's storages.
  void run(const Batch& batch, std::size_t first, std::size_t rows, std::span<void* const> storages, Summing summing);

  /// One step of a tile of sequences. Each port is the address of its lines, one after another, or null to skip it.
  struct Step {
    std::span<void* const> loads;
    std::span<void* const> stores;
    std::uint64_t noise_key;
    /// If not negative, the step ends once this port is stored.
    int last_store = -1;
    /// Each lane's position in the batch, which decides its noise.
    const std::size_t* positions;
    /// Null, or `record_bytes()` for the results of the products that the states need. A step with a `last_store`
    /// writes them, and a whole one reads them and leaves those products out.
    std::byte* record = nullptr;
  };
  std::size_t record_bytes() const { return record_bytes_; }
  void run(const Step& step, std::size_t rows, std::span<void* const> storages);

 private:
  struct Call {
    const Instruction* instruction;
    /// The kernel of a `lines` instruction, or null. Most calls have one, and then run without reading the instruction.
    LineKernel kernel;
    Lines lines;
    const Products* products;
    const Reductions* reductions;
    /// Where a product's results lie in a step's record. Negative if they do not.
    std::ptrdiff_t record = -1;
  };

  void plan_record();
  void compute(const Call& call, std::span<void* const> storages);
  void multiply(const Call& call, std::span<void* const> storages);
  void sum_products(const Call& call, std::span<void* const> storages, Summing summing);

  const Plan& plan_;
  std::size_t record_bytes_ = 0;
  Buffer memory_;
  Buffer scratch_;
  std::vector<void*> table_;
  std::vector<Call> calls_;
};

}  // namespace mixden::detail

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/hash.hpp"
#include "graph/node.hpp"
#include "graph/recurrence.hpp"

namespace mixden::detail {

struct SparseProducts;

/// An array that all rows share.
struct Storage {
  /// A packed one has an address only while a batch is large enough to be worth packing for.
  /// Each shard has an accumulator of its own, and likewise a `row_log`, whose address is that of a RowLog.
  enum class Kind { fixed, temporary, accumulator, packed, row_log };
  Kind kind;
  DType dtype;
  std::size_t size;
  /// The constant or parameter that holds a fixed array.
  Tensor source{};
};

/// `storages` holds the address of each of a plan's storages.
inline void* address(std::span<void* const> storages, Slot slot, DType dtype) {
  return static_cast<std::byte*>(storages[slot.storage]) + slot.offset * bytes_of(dtype);
}

/// Computes one shared value.
struct SharedStep {
  Tensor tensor;
  std::vector<Slot> inputs;
  Slot output{};
  /// It gets each array as one line of `count` rows. Null if the plain definition does it.
  LineKernel kernel = nullptr;
  std::size_t count = 0;
};

/// One kernel call on a tile of rows.
struct Instruction {
  enum class Kind {
    load,         ///< Reads feed `port` into the outputs.
    store,        ///< Writes the inputs to result `port`.
    random,       ///< Fills the outputs with noise from `stream`.
    spread,       ///< Fills the outputs with the shared values at `slots[0]`.
    lines,        ///< Calls `kernel`.
    apply,        ///< Calls `function`.
    dense,        ///< `slots` are the kernel and the bias; `kernel` is the activation.
    sum_rows,     ///< Adds the inputs to the accumulator `slots[0]`.
    outer_rows,   ///< Adds to the accumulator `slots[0]`. Its outputs are only read.
    with_shared,  ///< Calls `shared_kernel` with the address of `slots[0]`, and `extent`.
  };

  Kind kind = Kind::lines;
  DType dtype = float32;
  int inputs = 0;
  int outputs = 0;
  LineKernel kernel = nullptr;
  /// Whether an item's output may take the line of one of its inputs.
  bool in_place = false;
  std::shared_ptr<const Kernel> function{};
  /// It may touch only the lanes that hold rows.
  void (*shared_kernel)(const Lines& lines, void* shared, int extent) = nullptr;
  int extent = 0;
  std::vector<Slot> slots{};
  bool transposed = false;
  /// Whether a product skips the inputs that are 0. Its packed kernel is then laid out for that.
  const SparseProducts* sparse = nullptr;
  /// The storage of a packed kernel, if any.
  int packed = -1;
  int port = 0;
  std::uint64_t stream = 0;
  /// Item after item: numbers of lines while a graph is lowered, then byte offsets into a tile's memory.
  std::vector<std::size_t> lines{};

  std::uint64_t noise_key(std::uint64_t batch_key, std::size_t position) const {
    return mix(mix(stream, batch_key), position);
  }
  int width() const { return inputs + outputs; }
  int items() const { return static_cast<int>(lines.size()) / width(); }
};

struct Packing {
  Slot kernel;
  int storage;
  int inputs;
  int outputs;
  bool transposed;
  const SparseProducts* sparse;
};

/// A sum over rows that reaches only some rows of a table.
struct RowSum {
  int log;
  int table;
  int width;
};

/// A line whose rows all hold one number, for good.
struct Literal {
  std::size_t line;
  DType dtype;
  double value;
};

/// How to compute some tensors: shared values, then a list of instructions for each tile of rows, then the shared
/// values that depend on sums over rows. It holds no memory to work in, and never changes.
struct Plan {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  /// For each shared output.
  std::vector<Slot> output_slots;
  /// Their ports follow those of the inputs, and of the outputs.
  std::vector<Carry> carries;

  std::vector<Storage> storages;
  std::vector<SharedStep> prologue;
  std::vector<Packing> packings;
  std::vector<Instruction> instructions;
  std::vector<RowSum> row_sums;
  std::vector<SharedStep> epilogue;

  std::vector<Literal> literals;
  std::size_t tile_bytes = 0;
  std::size_t scratch_bytes = 0;
  /// The work for one row, in multiply-adds or their equal.
  double cost = 0;
};

/// `inputs` are the per-row leaves that feeds will fill. The graph must have been simplified.
Plan lower(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs);

/// Drops what is not needed, gives each line its place in a tile, and merges like instructions.
void schedule(Plan& plan, const std::vector<DType>& line_types);

}  // namespace mixden::detail

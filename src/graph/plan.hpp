#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/hash.hpp"
#include "graph/node.hpp"
#include "graph/recurrence.hpp"
#include "kernels/gates.hpp"

namespace mixden::detail {

struct SparseProducts;

/// An array that all rows share.
struct Storage {
  enum class Kind {
    fixed,        ///< A constant or a parameter.
    temporary,    ///< Computed before the rows, or after them.
    accumulator,  ///< A sum over rows, which starts at 0.
    product_sum,  ///< A sum over rows that one `outer_rows` adds to, once for each tile. So it need not start at 0.
    packed,       ///< It has an address only while a batch is large enough to be worth packing for.
    row_log,      ///< Its address is that of a RowLog.
  };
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
  /// Gets the addresses of the inputs, and then that of the output.
  using Function = std::function<void(void* const* operands)>;

  Function function;
  std::vector<Slot> inputs;
  Slot output{};
};

/// One kernel call on a tile of rows.
struct Instruction {
  enum class Kind {
    load,         ///< Reads feed `port` into the outputs.
    store,        ///< Writes the inputs to result `port`.
    random,       ///< Fills the outputs with noise from `stream`.
    drop,         ///< Calls `drop_kernel` with that noise.
    spread,       ///< Fills the outputs with the shared values at `slots[0]`.
    lines,        ///< Calls `kernel`.
    apply,        ///< Calls `function`.
    dense,        ///< `slots` are the kernel and the bias; `kernel` is the activation.
    sum_rows,     ///< Adds the inputs to the accumulator `slots[0]`.
    outer_rows,   ///< Adds to the sum `slots[0]`. Its outputs are only read.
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
  /// This kernel may touch only the lanes that hold rows.
  void (*shared_kernel)(const Lines& lines, void* shared, int extent) = nullptr;
  int extent = 0;
  std::vector<Slot> slots{};
  bool transposed = false;
  /// Set if a product skips the inputs that are 0. Its packed kernel is then laid out for skipping.
  const SparseProducts* sparse = nullptr;
  /// The storage of a packed kernel, if any.
  int packed = -1;
  int port = 0;
  std::uint64_t stream = 0;
  DropKernel drop_kernel = nullptr;
  Dropping dropping{};
  /// Item after item: numbers of lines while a graph is lowered, then byte offsets into a tile's memory.
  std::vector<std::size_t> lines{};

  std::uint64_t noise_key(std::uint64_t batch_key, std::size_t position) const {
    return mix(mix(stream, batch_key), position);
  }
  /// Whether this is an `outer_rows` whose sum is larger than its operands for two tiles. Keeping the operands then
  /// costs less than a copy of the sum for each thread.
  bool is_large_sum() const {
    return kind == Kind::outer_rows && std::int64_t{inputs} * outputs > std::int64_t{2} * tile_rows * width();
  }
  int width() const { return inputs + outputs; }
  int items() const { return static_cast<int>(lines.size()) / width(); }
};

/// A copy of a product's kernel, in the order that the product reads it.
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

/// A line that holds one number in every row, and is never overwritten.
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
  /// The slot of each output that is shared; unset for a per-row output.
  std::vector<Slot> output_slots;
  /// A carry's state is loaded from a port after the inputs', and its next value stored to a port after the outputs'.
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

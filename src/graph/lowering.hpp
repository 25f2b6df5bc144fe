#pragma once

#include <map>
#include <unordered_set>

#include "graph/plan.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {

/// Turns a graph into a plan: a per-row tensor becomes a list of lines, one for each element, and a shared one a slot.
/// The public functions are what operations lower themselves with.
class Lowering {
 public:
  Lowering(std::vector<Tensor> inputs, const Recurrence& step);
  Plan finish();

  /// A shared tensor gets its lines when a per-row operation first asks for them.
  LineList lines_of(const Node& node);
  LineList lines_of_inputs(const Node& node);
  /// A line that holds this number in every row.
  std::size_t literal(DType dtype, double value);
  /// Emits an instruction that makes `count` new lines from `arguments`, which are in order item by item.
  LineList transform(Instruction instruction, const LineList& arguments, std::size_t count);
  /// Emits an instruction that makes no new lines. Its `lines` must be set already.
  void emit(Instruction instruction) { plan_.instructions.push_back(std::move(instruction)); }
  void need_scratch(std::size_t bytes) { plan_.scratch_bytes = std::max(plan_.scratch_bytes, bytes); }
  std::uint64_t noise_stream(const Node& node) const { return streams_.at(&node); }
  /// A cache of lines that operations with the same input and key share, so that one reuses another's work. Empty at
  /// first.
  LineList& shelf(const Node& input, const void* key) { return shelves_[{&input, key}]; }

  Slot slot_of(const Node& node) const { return slots_.at(&node); }
  std::vector<Slot> slots_of(const Tensors& tensors) const;
  /// As `slot_of`, for an instruction to read. Throws if the value exists only once all rows are done.
  Slot early_slot(const Node& node) const;
  /// The slot of a constant or a parameter, whose values the plan reads in place.
  Slot hold(const Tensor& tensor);
  /// Computes `size` numbers for a shared node: before the rows or, if it depends on a sum over them, after.
  Slot compute(const Node& node, int size, SharedStep step);
  /// As `compute`, for the elements at `positions` among those of all `inputs`, in order.
  Slot copy(const Node& node, const Tensors& inputs, const std::vector<int>& positions);
  /// A sum that instructions add the rows to. `is_product` says that a single `outer_rows` does, with one item.
  Slot accumulator(const Node& node, bool is_product = false);
  /// As `accumulator`, for a table with rows of `width`, of which a batch reaches few. Gives the slots of the table and
  /// of the RowLog to add to.
  std::pair<Slot, Slot> row_accumulator(const Node& node, int width);
  /// Has a product's kernel copied, for large batches, to a storage of this size. Gives that storage's number.
  int pack(Packing packing, DType dtype, std::size_t size);

 private:
  void lower_all(const std::vector<Tensor>& tensors);
  void lower_carries(bool backward);
  void store(const Node& node, std::size_t port);
  Slot allocate(Storage storage);

  Plan plan_;
  std::vector<DType> line_types_;
  NodeMap<LineList> lines_;
  NodeMap<Slot> slots_;
  NodeMap<std::uint64_t> streams_;
  /// Shared values that exist only once all rows are done.
  std::unordered_set<const Node*> late_;
  std::map<std::pair<DType, std::uint64_t>, std::size_t> literals_;
  std::map<std::pair<const Node*, const void*>, LineList> shelves_;
};

LineList pick(const LineList& lines, const std::vector<int>& indices);

/// Cuts each list into `groups` pieces, and gives all first pieces, then all second ones, and so on.
LineList interleave(const std::vector<LineList>& lists, std::size_t groups);

}  // namespace mixden::detail

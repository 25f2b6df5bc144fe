#include <algorithm>
#include <bit>
#include <map>
#include <unordered_set>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/shapes.hpp"
#include "graph/interpreter.hpp"
#include "graph/traversal.hpp"
#include "kernels/products.hpp"
#include "kernels/reductions.hpp"
#include "kernels/sparse_products.hpp"
#include "mixden/operations.hpp"
#include "runtime/plan.hpp"

namespace mixden::detail {
namespace {

using Kind = Instruction::Kind;
using LineList = std::vector<std::size_t>;

/// Operations that only rename elements, and so cost nothing on lines.
bool is_structural(Op op) {
  return op == Op::reshape || op == Op::gather || op == Op::concatenate || op == Op::stop_gradient || op == Op::spread;
}

/// Orders by depth, then by operation, so that twenty like mixtures come one after another and merge.
std::vector<Tensor> by_level(std::vector<Tensor> order) {
  NodeMap<std::pair<int, std::size_t>> rank;
  for (const Tensor& tensor : order) {
    int deepest = 0;
    for (const Tensor& input : tensor.node().inputs) deepest = std::max(deepest, rank.at(&input.node()).first);
    rank.emplace(&tensor.node(), std::pair(deepest + 1, rank.size()));
  }
  std::ranges::sort(order, {}, [&](const Tensor& tensor) {
    const auto [level, position] = rank.at(&tensor.node());
    return std::tuple(level, tensor.node().op, tensor.node().attributes.map, position);
  });
  return order;
}

/// Null unless a ReLU, or its slope, has zeroed much of `x`, and the product is large enough to gain by that.
const SparseProducts* sparse_products_for(const Node& x, int outputs) {
  // The gradient of a kernel and its bias takes the input with a 1 after it.
  const Node& most = x.op == Op::concatenate && x.input(0).last_extent() + 1 == x.last_extent() ? x.input(0) : x;
  const bool has_zeros = most.attributes.map == Map::relu || most.attributes.map == Map::relu_slope;
  const SparseProducts* kernels = sparse_products(x.dtype);
  return has_zeros && kernels && x.last_extent() >= 64 && outputs >= kernels->fewest_outputs ? kernels : nullptr;
}

/// A per-row tensor becomes a list of lines, one for each element; a shared one becomes a slot.
class Lowering {
 public:
  Lowering(std::vector<Tensor> inputs, const Recurrence& step) {
    const auto& [outputs, carries] = step;
    plan_.inputs = inputs;
    plan_.outputs = outputs;
    plan_.carries = carries;
    for (const Carry& carry : carries) inputs.push_back(carry.state);
    for (std::size_t port = 0; port < inputs.size(); ++port) {
      produce(inputs[port].node(), {.kind = Kind::load, .port = static_cast<int>(port)});
    }
    // What moves the states forward comes first, so that it can run alone.
    lower_carries(false);
    lower_all(outputs);
    for (std::size_t port = 0; port < outputs.size(); ++port) {
      const Node& node = outputs[port].node();
      plan_.output_slots.push_back(node.per_row ? Slot{} : slots_.at(&node));
      if (node.per_row) store(node, port);
    }
    lower_carries(true);
  }

  Plan finish() {
    schedule(plan_, line_types_);
    return std::move(plan_);
  }

 private:
  void lower_all(const std::vector<Tensor>& tensors) {
    const std::vector<Tensor> order = sorted(tensors);
    for (const Tensor& tensor : order) {
      if (tensor.node().op == Op::random) streams_.emplace(&tensor.node(), scramble(streams_.size() + 1));
    }
    for (const Tensor& tensor : by_level(order)) {
      if (tensor.is_per_row()) {
        if (!lines_.contains(&tensor.node())) lower_per_row(tensor.node());
      } else if (!slots_.contains(&tensor.node())) {
        slots_.emplace(&tensor.node(), lower_shared(tensor));
      }
    }
  }

  void lower_carries(bool backward) {
    for (std::size_t k = 0; k < plan_.carries.size(); ++k) {
      const Carry& carry = plan_.carries[k];
      if (carry.is_backward() != backward) continue;
      lower_all({carry.next});
      store(carry.next.node(), plan_.outputs.size() + k);
    }
  }

  void store(const Node& node, std::size_t port) {
    emit({.kind = Kind::store,
          .dtype = node.dtype,
          .inputs = node.size,
          .port = static_cast<int>(port),
          .lines = lines_of(node)});
  }

  Slot allocate(Storage::Kind kind, const Node& node, const Tensor& source = {}) {
    plan_.storages.push_back({kind, node.dtype, static_cast<std::size_t>(node.size), source});
    return {static_cast<int>(plan_.storages.size()) - 1, 0};
  }

  Slot lower_shared(const Tensor& tensor) {
    const Node& node = tensor.node();
    if (node.op == Op::parameter) values_of(*node.variable);
    if (node.inputs.empty()) return allocate(Storage::Kind::fixed, node, tensor);
    if (node.op == Op::sum_rows || node.op == Op::outer_rows) return accumulate(node);
    const bool late = std::ranges::any_of(node.inputs, [&](const Tensor& x) { return late_.contains(&x.node()); });
    if (late) late_.insert(&node);

    const Slot first = slots_.at(&node.input(0));
    if (node.op == Op::reshape || node.op == Op::stop_gradient) return first;
    if (node.op == Op::gather && node.attributes.indices == iota(node.size, node.attributes.indices[0])) {
      return {first.storage, first.offset + node.attributes.indices[0]};
    }

    SharedStep step{tensor, {}, allocate(Storage::Kind::temporary, node)};
    const auto fills = [&](const Tensor& x) { return x.size() == node.size || is_literal(x); };
    if (node.op == Op::map && std::ranges::all_of(node.inputs, fills))
      step.kernel = map_kernel(*node.attributes.map, node.dtype);
    for (const Tensor& input : node.inputs) {
      const bool widen = step.kernel && input.size() != node.size;
      step.inputs.push_back(widen ? allocate(Storage::Kind::fixed, node, broadcast_to(input, node.shape))
                                  : slots_.at(&input.node()));
    }
    return (late ? plan_.epilogue : plan_.prologue).emplace_back(std::move(step)).output;
  }

  Slot accumulate(const Node& node) {
    late_.insert(&node);
    const Slot slot = allocate(Storage::Kind::accumulator, node);
    if (node.op == Op::sum_rows) {
      emit({.kind = Kind::sum_rows,
            .dtype = node.dtype,
            .inputs = 1,
            .slots = {slot},
            .lines = lines_of(node.input(0))});
      return slot;
    }
    Instruction outer{.kind = Kind::outer_rows,
                      .dtype = node.dtype,
                      .inputs = node.shape[0],
                      .outputs = node.shape[1],
                      .slots = {slot}};
    outer.lines = interleave({lines_of(node.input(0)), lines_of(node.input(1))}, node.input(0).size / outer.inputs);
    outer.sparse = sparse_products_for(node.input(0), outer.outputs);
    need_scratch((outer.sparse ? sparse_scratch(0) : product_scratch(outer.inputs, outer.outputs)) *
                 bytes_of(node.dtype));
    emit(std::move(outer));
    return slot;
  }

  void lower_per_row(const Node& node) {
    if (node.op == Op::random) return produce(node, {.kind = Kind::random, .stream = streams_.at(&node)});
    if (node.inputs.empty()) {
      fail<ArgumentError>("the result depends on a per-row tensor of shape {} that is not among the inputs",
                          to_string(node.shape));
    }
    if (is_structural(node.op)) {
      lines_.emplace(&node, rename(node));
      return;
    }
    const int width = node.input(0).last_extent();
    const Reductions& kernels = reductions(node.dtype);
    switch (node.op) {
      case Op::map:
        return lower_map(node);
      case Op::cast:
        return transform(node, {.inputs = 1, .outputs = 1, .kernel = kernels.convert}, lines_of(node.input(0)));
      case Op::sum:
      case Op::max:
        return transform(
            node,
            {.inputs = width, .outputs = 1, .kernel = node.op == Op::sum ? kernels.sum : kernels.max, .in_place = true},
            lines_of(node.input(0)));
      case Op::matmul:
        return lower_product(node);
      case Op::apply:
      case Op::partials:
        return lower_apply(node);
      case Op::scatter_add:
        return lower_scatter(node);
      default:
        fail<Error>("the graph was not simplified before it was lowered");
    }
  }

  LineList rename(const Node& node) {
    if (node.op == Op::gather) return pick(lines_of(node.input(0)), node.attributes.indices);
    std::vector<LineList> parts;
    parts.reserve(node.inputs.size());
    for (const Tensor& input : node.inputs) parts.push_back(lines_of(input.node()));
    return interleave(parts, node.size / node.last_extent());
  }

  void lower_map(const Node& node) {
    std::vector<LineList> arguments;
    arguments.reserve(node.inputs.size());
    for (const Tensor& input : node.inputs) {
      arguments.push_back(pick(lines_of(input.node()), broadcast_indices(input.shape(), node.shape)));
    }
    const Map map = *node.attributes.map;
    transform(node, {.inputs = arity_of(map), .outputs = 1, .kernel = map_kernel(map, node.dtype), .in_place = true},
              interleave(arguments, node.size));
  }

  void lower_product(const Node& node) {
    Instruction dense{.kind = Kind::dense,
                      .inputs = node.input(0).last_extent(),
                      .outputs = node.last_extent(),
                      .transposed = node.attributes.transposed};
    if (node.attributes.map) dense.kernel = map_kernel(*node.attributes.map, node.dtype);
    for (std::size_t k = 1; k < node.inputs.size(); ++k) dense.slots.push_back(early_slot(node.input(k)));
    need_scratch(product_scratch(dense.inputs, dense.outputs) * bytes_of(node.dtype));
    // Reading down the columns of a larger kernel misses the cache at every step.
    constexpr std::size_t most_unpacked_bytes = 96 * 1024;
    dense.sparse = sparse_products_for(node.input(0), dense.outputs);
    if (dense.sparse || (!dense.transposed && node.input(1).size * bytes_of(node.dtype) > most_unpacked_bytes)) {
      dense.packed = allocate(Storage::Kind::packed, node.input(1)).storage;
      plan_.packings.push_back(
          {dense.slots[0], dense.packed, dense.inputs, dense.outputs, dense.transposed, dense.sparse});
    }
    if (dense.sparse) {
      plan_.storages[dense.packed].size = dense.inputs * round_up(dense.outputs, vector_bytes / bytes_of(node.dtype));
      need_scratch(sparse_scratch(dense.inputs) * bytes_of(node.dtype));
    }
    transform(node, std::move(dense), lines_of(node.input(0)));
  }

  void lower_apply(const Node& node) {
    const int arity = node.input(0).last_extent();
    const std::pair key(&node.input(0), node.attributes.kernel.get());
    if (const auto found = partials_.find(key); found != partials_.end() && node.op == Op::apply) {
      LineList& values = lines_[&node];
      for (int i = 0; i < node.size; ++i) values.push_back(lines_.at(found->second)[i * (arity + 1)]);
      return;
    }
    if (node.op == Op::partials) partials_.emplace(key, &node);
    need_scratch(arity * vector_bytes);
    transform(node,
              {.kind = Kind::apply,
               .inputs = arity,
               .outputs = node.op == Op::apply ? 1 : arity + 1,
               .function = node.attributes.kernel},
              lines_of(node.input(0)));
  }

  void lower_scatter(const Node& node) {
    std::vector<LineList> terms(node.size);
    auto index = node.attributes.indices.begin();
    for (const Tensor& input : node.inputs) {
      for (const std::size_t line : lines_of(input.node())) terms[*index++].push_back(line);
    }
    LineList result;
    for (LineList& lines : terms) {
      const int count = static_cast<int>(lines.size());
      if (count != 1) lines.push_back(count == 0 ? literal(node.dtype, 0) : new_line(node.dtype));
      result.push_back(lines.back());
      if (count < 2) continue;
      emit({.dtype = node.dtype,
            .inputs = count,
            .outputs = 1,
            .kernel = reductions(node.dtype).sum,
            .in_place = true,
            .lines = lines});
    }
    lines_.emplace(&node, std::move(result));
  }

  Slot early_slot(const Node& node) const {
    if (late_.contains(&node)) fail<ArgumentError>("a per-row value cannot depend on a sum over rows");
    return slots_.at(&node);
  }

  /// A shared tensor gets its lines when a per-row operation first asks for them.
  LineList lines_of(const Node& node) {
    if (!lines_.contains(&node)) {
      if (node.op == Op::constant) {
        LineList& lines = lines_[&node];
        for (int i = 0; i < node.size; ++i) lines.push_back(literal(node.dtype, (*node.values)[i]));
      } else {
        produce(node, {.kind = Kind::spread, .slots = {early_slot(node)}});
      }
    }
    return lines_.at(&node);
  }

  std::size_t new_line(DType dtype) {
    line_types_.push_back(dtype);
    return line_types_.size() - 1;
  }

  std::size_t literal(DType dtype, double value) {
    const auto [entry, is_new] =
        literals_.try_emplace({dtype, std::bit_cast<std::uint64_t>(value)}, line_types_.size());
    if (is_new) plan_.literals.push_back({new_line(dtype), dtype, value});
    return entry->second;
  }

  /// Emits an instruction that makes the node's lines from `arguments`, which are in order item by item.
  void transform(const Node& node, Instruction instruction, const LineList& arguments) {
    LineList results(node.size);
    for (std::size_t& line : results) line = new_line(node.dtype);
    instruction.dtype = node.dtype;
    instruction.lines = interleave({arguments, results}, node.size / instruction.outputs);
    emit(std::move(instruction));
    lines_.emplace(&node, std::move(results));
  }

  void produce(const Node& node, Instruction instruction) {
    instruction.outputs = instruction.kind == Kind::spread ? 1 : node.size;
    transform(node, std::move(instruction), {});
  }

  void emit(Instruction instruction) { plan_.instructions.push_back(std::move(instruction)); }
  void need_scratch(std::size_t bytes) { plan_.scratch_bytes = std::max(plan_.scratch_bytes, bytes); }

  static LineList pick(const LineList& lines, const std::vector<int>& indices) {
    LineList result(indices.size());
    std::ranges::transform(indices, result.begin(), [&](int index) { return lines[index]; });
    return result;
  }

  /// Cuts each list into `groups` pieces, and gives all first pieces, then all second ones, and so on.
  static LineList interleave(const std::vector<LineList>& lists, std::size_t groups) {
    LineList result;
    for (std::size_t group = 0; group < groups; ++group) {
      for (const LineList& list : lists) {
        const std::size_t width = list.size() / groups;
        for (std::size_t k = 0; k < width; ++k) result.push_back(list[group * width + k]);
      }
    }
    return result;
  }

  Plan plan_;
  std::vector<DType> line_types_;
  NodeMap<LineList> lines_;
  NodeMap<Slot> slots_;
  NodeMap<std::uint64_t> streams_;
  /// Shared values that exist only once all rows are done.
  std::unordered_set<const Node*> late_;
  std::map<std::pair<DType, std::uint64_t>, std::size_t> literals_;
  std::map<std::pair<const Node*, const Kernel*>, const Node*> partials_;
};

}  // namespace

Plan lower(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
  const Recurrence step = split_carries(outputs);
  if (!step.carries.empty() && !has_sequences(inputs))
    fail<ArgumentError>("a recurrent layer has no steps to run over: none of the inputs was made by SequenceInput()");
  return Lowering(inputs, step).finish();
}

}  // namespace mixden::detail

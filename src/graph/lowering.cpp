#include "graph/lowering.hpp"

#include <algorithm>
#include <bit>

#include "core/fail.hpp"
#include "graph/copier.hpp"
#include "graph/interpreter.hpp"
#include "graph/operations/random.hpp"

namespace mixden::detail {
namespace {

using Kind = Instruction::Kind;

/// Orders by depth, then by operation, so that twenty like mixtures come one after another and merge.
std::vector<Tensor> by_level(std::vector<Tensor> order) {
  NodeMap<std::tuple<int, bool, std::string_view, std::size_t>> rank;
  for (const Tensor& tensor : order) {
    const Node& node = tensor.node();
    int deepest = 0;
    for (const Tensor& input : node.inputs) deepest = std::max(deepest, std::get<0>(rank.at(&input.node())));
    rank.emplace(&node, std::tuple(deepest + 1, !node.op->goes_first(), node.op->name(), rank.size()));
  }
  std::ranges::sort(order, {}, [&](const Tensor& tensor) { return rank.at(&tensor.node()); });
  return order;
}

}  // namespace

Lowering::Lowering(std::vector<Tensor> inputs, const Recurrence& step) {
  const auto& [outputs, carries] = step;
  plan_.inputs = inputs;
  plan_.outputs = outputs;
  plan_.carries = carries;
  for (const Carry& carry : carries) inputs.push_back(carry.state);
  for (int port = 0; port < std::ssize(inputs); ++port) {
    const Node& node = inputs[port].node();
    lines_.emplace(
        &node, transform({.kind = Kind::load, .dtype = node.dtype, .outputs = node.size, .port = port}, {}, node.size));
  }
  // The forward carries come first, so that a pass which only records states can run them alone.
  lower_carries(false);
  lower_all(outputs);
  for (std::size_t port = 0; port < outputs.size(); ++port) {
    const Node& node = outputs[port].node();
    plan_.output_slots.push_back(node.per_row ? Slot{} : slots_.at(&node));
    if (node.per_row) store(node, port);
  }
  lower_carries(true);
}

Plan Lowering::finish() {
  schedule(plan_, line_types_);
  return std::move(plan_);
}

void Lowering::lower_all(const std::vector<Tensor>& tensors) {
  const std::vector<Tensor> order = sorted(tensors);
  for (const Tensor& tensor : order) {
    if (tensor.node().as<ops::Random>()) streams_.emplace(&tensor.node(), scramble(streams_.size() + 1));
  }
  for (const Tensor& tensor : by_level(order)) {
    const Node& node = tensor.node();
    if (node.per_row) {
      if (!lines_.contains(&node)) lines_.emplace(&node, node.op->lower(node, *this));
    } else if (!slots_.contains(&node)) {
      if (std::ranges::any_of(node.inputs,
                              [&](const Tensor& x) { return x.is_per_row() || late_.contains(&x.node()); }))
        late_.insert(&node);
      slots_.emplace(&node, node.op->lower_shared(tensor, *this));
    }
  }
}

void Lowering::lower_carries(bool backward) {
  for (std::size_t k = 0; k < plan_.carries.size(); ++k) {
    const Carry& carry = plan_.carries[k];
    if (carry.is_backward() != backward) continue;
    lower_all({carry.next});
    store(carry.next.node(), plan_.outputs.size() + k);
  }
}

void Lowering::store(const Node& node, std::size_t port) {
  emit({.kind = Kind::store,
        .dtype = node.dtype,
        .inputs = node.size,
        .port = static_cast<int>(port),
        .lines = lines_of(node)});
}

LineList Lowering::lines_of(const Node& node) {
  if (const auto found = lines_.find(&node); found != lines_.end()) return found->second;
  if (!node.values) {
    return lines_[&node] = transform(
               {.kind = Kind::spread, .dtype = node.dtype, .outputs = 1, .slots = {early_slot(node)}}, {}, node.size);
  }
  LineList& lines = lines_[&node];
  for (int i = 0; i < node.size; ++i) lines.push_back(literal(node.dtype, (*node.values)[i]));
  return lines;
}

LineList Lowering::lines_of_inputs(const Node& node) {
  std::vector<LineList> parts;
  parts.reserve(node.inputs.size());
  for (const Tensor& input : node.inputs) parts.push_back(lines_of(input.node()));
  return interleave(parts, 1);
}

std::size_t Lowering::literal(DType dtype, double value) {
  const auto [entry, is_new] = literals_.try_emplace({dtype, std::bit_cast<std::uint64_t>(value)}, line_types_.size());
  if (is_new) {
    plan_.literals.push_back({entry->second, dtype, value});
    line_types_.push_back(dtype);
  }
  return entry->second;
}

LineList Lowering::transform(Instruction instruction, const LineList& arguments, std::size_t count) {
  LineList results(count);
  for (std::size_t& line : results) {
    line = line_types_.size();
    line_types_.push_back(instruction.dtype);
  }
  instruction.lines = interleave({arguments, results}, count / instruction.outputs);
  emit(std::move(instruction));
  return results;
}

std::vector<Slot> Lowering::slots_of(const Tensors& tensors) const {
  std::vector<Slot> slots(tensors.size());
  std::ranges::transform(tensors, slots.begin(), [&](const Tensor& tensor) { return slot_of(tensor.node()); });
  return slots;
}

Slot Lowering::early_slot(const Node& node) const {
  if (late_.contains(&node)) fail<ArgumentError>("a per-row value cannot depend on a sum over rows");
  return slot_of(node);
}

Slot Lowering::allocate(Storage storage) {
  plan_.storages.push_back(std::move(storage));
  return {static_cast<int>(plan_.storages.size()) - 1, 0};
}

Slot Lowering::hold(const Tensor& tensor) {
  if (tensor.node().variable) values_of(*tensor.node().variable);
  return allocate({Storage::Kind::fixed, tensor.dtype(), static_cast<std::size_t>(tensor.size()), tensor});
}

Slot Lowering::compute(const Node& node, int size, SharedStep step) {
  step.output = allocate({Storage::Kind::temporary, node.dtype, static_cast<std::size_t>(size)});
  return (late_.contains(&node) ? plan_.epilogue : plan_.prologue).emplace_back(std::move(step)).output;
}

Slot Lowering::copy(const Node& node, const Tensors& inputs, const std::vector<int>& positions) {
  return compute(node, static_cast<int>(positions.size()), {copier(inputs, positions), slots_of(inputs)});
}

Slot Lowering::accumulator(const Node& node, bool is_product) {
  // With sequences, every step adds.
  const bool adds_once = is_product && !has_sequences(plan_.inputs);
  return allocate({adds_once ? Storage::Kind::product_sum : Storage::Kind::accumulator, node.dtype,
                   static_cast<std::size_t>(node.size)});
}

std::pair<Slot, Slot> Lowering::row_accumulator(const Node& node, int width) {
  const Slot table = allocate({Storage::Kind::temporary, node.dtype, static_cast<std::size_t>(node.size)});
  const Slot log = allocate({Storage::Kind::row_log, node.dtype, 0});
  plan_.row_sums.push_back({log.storage, table.storage, width});
  return {table, log};
}

int Lowering::pack(Packing packing, DType dtype, std::size_t size) {
  packing.storage = allocate({Storage::Kind::packed, dtype, size}).storage;
  return plan_.packings.emplace_back(packing).storage;
}

LineList pick(const LineList& lines, const std::vector<int>& indices) {
  LineList result(indices.size());
  std::ranges::transform(indices, result.begin(), [&](int index) { return lines[index]; });
  return result;
}

LineList interleave(const std::vector<LineList>& lists, std::size_t groups) {
  LineList result;
  for (std::size_t group = 0; group < groups; ++group) {
    for (const LineList& list : lists) {
      const std::size_t width = list.size() / groups;
      for (std::size_t k = 0; k < width; ++k) result.push_back(list[group * width + k]);
    }
  }
  return result;
}

Plan lower(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
  const Recurrence step = split_carries(outputs);
  if (!step.carries.empty() && !has_sequences(inputs))
    fail<ArgumentError>("a recurrent layer has no steps to run over: none of the inputs was made by SequenceInput()");
  return Lowering(inputs, step).finish();
}

}  // namespace mixden::detail

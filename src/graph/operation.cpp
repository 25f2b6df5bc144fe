#include "graph/operation.hpp"

#include "core/fail.hpp"
#include "graph/interpreter.hpp"
#include "graph/lowering.hpp"

namespace mixden::detail {

void Operation::save(const Node& /*node*/, NodeWriter& /*fields*/) const {
  fail<ArgumentError>("a graph that holds gradients or rows of data cannot be saved");
}

void Operation::evaluate(const Node& node, Reference& values) const {
  std::vector<std::pair<int, int>> places;
  for (int k = 0; k < std::ssize(node.inputs); ++k) {
    for (int i = 0; i < node.input(k).size; ++i) places.emplace_back(k, i);
  }
  const std::vector<int> from = sources(node);
  expect(!from.empty(), "it has no values outside a program");
  values.each([&](int i) { return values(places[from[i]].first, places[from[i]].second); });
}

void Operation::carry_back(const Tensor& /*y*/, const Tensor& /*g*/, Backward& /*backward*/) const {
  fail<ArgumentError>("gradients of gradients are not available");
}

// Moving elements only renames lines, so it costs nothing.
LineList Operation::lower(const Node& node, Lowering& lowering) const {
  if (node.inputs.empty()) {
    fail<ArgumentError>("the result depends on a per-row tensor of shape {} that is not among the inputs",
                        to_string(node.shape));
  }
  const std::vector<int> from = sources(node);
  if (from.empty()) fail<Error>("the graph was not simplified before it was lowered");
  return pick(lowering.lines_of_inputs(node), from);
}

Slot Operation::lower_shared(const Tensor& tensor, Lowering& lowering) const {
  const Node& node = tensor.node();
  if (node.inputs.empty()) return lowering.hold(tensor);
  if (const std::vector<int> from = sources(node); !from.empty() && node.input(0).dtype == node.dtype)
    return lowering.copy(node, node.inputs, from);
  const auto plain = [tensor](void* const* operands) {
    const std::size_t count = tensor.node().inputs.size();
    interpret(tensor.node(), {operands, count}, operands[count], 1);
  };
  return lowering.compute(node, node.size, {plain, lowering.slots_of(node.inputs)});
}

void expect(bool holds, std::string_view what) {
  if (!holds) fail<ShapeError>("malformed operation: {}", what);
}

Form form_of(const Tensors& inputs, std::size_t least, std::size_t most) {
  expect(inputs.size() >= least && inputs.size() <= most, "wrong number of inputs");
  Form form{inputs[0].shape(), inputs[0].dtype(), false, false};
  for (const Tensor& input : inputs) {
    expect(input.dtype() == form.dtype, "the inputs' element types differ");
    form.per_row |= input.is_per_row();
    form.traced |= input.is_traced();
  }
  return form;
}

}  // namespace mixden::detail

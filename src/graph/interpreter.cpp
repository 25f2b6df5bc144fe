#include "graph/interpreter.hpp"

#include "core/fail.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {

void interpret(const Node& node, std::span<const void* const> inputs, void* output, std::size_t rows) {
  Reference values(node, inputs, output, rows);
  node.op->evaluate(node, values);
}

Tensor interpret(const Node& node) {
  std::vector<Tensor> constants;
  std::vector<const void*> inputs;
  std::optional<std::size_t> rows;
  for (const Tensor& input : node.inputs) {
    inputs.push_back(constants.emplace_back(evaluate(input)).node().values->data());
    if (!input.is_per_row()) continue;
    if (rows && *rows != input.rows())
      fail<ShapeError>("cannot combine tensors of {} and {} rows", *rows, input.rows());
    rows = input.rows();
  }
  Buffer result(node.dtype, rows.value_or(1) * node.size, Buffer::Uninitialized{});
  interpret(node, inputs, result.data(), rows.value_or(1));
  return make_constant(std::move(result), node.shape, rows);
}

Tensor evaluate(const Tensor& tensor) {
  if (tensor.is_traced()) {
    fail<ArgumentError>("a traced tensor of shape {} has no values: it stands for data that a model will be given",
                        to_string(tensor.shape()));
  }
  if (tensor.node().values) return tensor;
  return rewrite({tensor}, [](const Tensor& old, const std::vector<Tensor>&) {
    const Node& node = old.node();
    return node.variable ? make_constant(values_of(*node.variable).copy(), node.shape) : Tensor();
  })[0];
}

const Buffer& values_of(const Variable& variable) {
  if (variable.pending) {
    fail<ArgumentError>(
        "a parameter of shape {} has no values yet: make it part of a Model, or call initialize() on "
        "the module that holds it",
        to_string(variable.shape));
  }
  return variable.values;
}

}  // namespace mixden::detail

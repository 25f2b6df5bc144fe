#include "graph/node.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/interpreter.hpp"

namespace mixden::detail {
namespace {

void expect(bool holds, std::string_view what) {
  if (!holds) fail<ShapeError>("malformed operation: {}", what);
}

void expect_inputs(const Node& node, std::size_t least, std::size_t most) {
  expect(node.inputs.size() >= least && node.inputs.size() <= most, "wrong number of inputs");
}

Shape map_shape(const Node& node) {
  expect(node.attributes.map && arity_of(*node.attributes.map) == std::ssize(node.inputs), "wrong number of inputs");
  Shape shape;
  for (const Tensor& input : node.inputs) shape = broadcast_shapes(shape, input.shape(), name_of(*node.attributes.map));
  return shape;
}

Shape indexed_shape(const Node& node, int count, int bound) {
  const std::vector<int>& indices = node.attributes.indices;
  expect(std::ssize(indices) == count, "the indices do not fit the shape");
  expect(std::ranges::all_of(indices, [&](int i) { return i >= 0 && i < bound; }), "an index is out of range");
  return node.attributes.shape;
}

Shape concatenated_shape(const Node& node) {
  Shape shape = join(drop_last(node.input(0).shape), {0});
  for (const Tensor& input : node.inputs) {
    expect(input.rank() > 0 && drop_last(input.shape()) == drop_last(shape), "the leading axes differ");
    shape.back() += input.shape().back();
    size_of(shape);
  }
  return shape;
}

Shape product_shape(const Node& node) {
  expect_inputs(node, 2, 3);
  const Node& x = node.input(0);
  const Node& matrix = node.input(1);
  const bool transposed = node.attributes.transposed;
  if (x.shape.empty() || matrix.shape.size() != 2 || x.shape.back() != matrix.shape[transposed ? 1 : 0]) {
    fail<ShapeError>("matmul: cannot multiply shape {} by shape {}", to_string(x.shape), to_string(matrix.shape));
  }
  expect(!matrix.per_row, "the matrix must be shared");
  return join(drop_last(x.shape), {matrix.shape[transposed ? 0 : 1]});
}

Shape applied_shape(const Node& node) {
  expect_inputs(node, 1, 2);
  const Node& arguments = node.input(0);
  expect(node.attributes.kernel && !arguments.shape.empty() && node.attributes.kernel->accepts(arguments.shape.back()),
         "the kernel does not take that many arguments");
  Shape shape = drop_last(arguments.shape);
  expect(node.inputs.size() == 1 || (node.input(1).shape == shape && node.input(1).per_row == arguments.per_row),
         "the plain definition has another shape");
  return node.op == Op::apply ? shape : join(shape, {arguments.shape.back() + 1});
}

Shape result_shape(const Node& node) {
  const Node& first = node.input(0);
  switch (node.op) {
    case Op::map:
      return map_shape(node);
    case Op::concatenate:
      return concatenated_shape(node);
    case Op::matmul:
      return product_shape(node);
    case Op::apply:
    case Op::partials:
      return applied_shape(node);
    case Op::when_training:
      expect_inputs(node, 2, 2);
      expect(node.input(1).shape == first.shape && node.input(1).per_row == first.per_row, "the branches differ");
      return first.shape;
    case Op::outer_rows:
      return {first.last_extent(), node.input(1).last_extent()};
    case Op::scatter_add: {
      int count = 0;
      for (const Tensor& input : node.inputs) count += input.size();
      return indexed_shape(node, count, size_of(node.attributes.shape));
    }
    default:
      break;
  }
  expect_inputs(node, 1, 1);
  switch (node.op) {
    case Op::reshape:
      if (size_of(node.attributes.shape) != first.size) {
        fail<ShapeError>("cannot reshape {} to {}", to_string(first.shape), to_string(node.attributes.shape));
      }
      return node.attributes.shape;
    case Op::gather:
      return indexed_shape(node, size_of(node.attributes.shape), first.size);
    case Op::sum:
    case Op::max:
      expect(!first.shape.empty(), "a scalar has no axis to reduce");
      return drop_last(first.shape);
    default:
      return first.shape;
  }
}

void infer_carry(Node& node) {
  expect_inputs(node, 3, 3);
  const Node& state = node.input(1);
  const Node& next = node.input(2);
  expect(state.op == Op::state && next.per_row && next.shape == state.shape && next.dtype == state.dtype,
         "the next value does not fit the state");
  node.shape = node.input(0).shape;
  node.dtype = node.input(0).dtype;
  node.per_row = node.input(0).per_row;
  node.traced = true;
}

void infer(Node& node) {
  if (node.op == Op::carry) return infer_carry(node);
  if (node.op == Op::input || node.op == Op::random || node.op == Op::state) {
    expect_inputs(node, 0, 0);
    node.shape = node.attributes.shape;
    node.dtype = node.attributes.dtype;
    node.per_row = node.traced = true;
    return;
  }
  expect(!node.inputs.empty(), "no inputs");
  for (const Tensor& input : node.inputs) {
    expect(input.dtype() == node.input(0).dtype, "the inputs' element types differ");
    node.per_row |= input.is_per_row();
    node.traced |= input.is_traced();
  }
  node.shape = result_shape(node);
  node.dtype = node.op == Op::cast ? node.attributes.dtype : node.input(0).dtype;
  if (node.op == Op::spread || node.op == Op::sum_rows || node.op == Op::outer_rows) {
    expect(node.per_row != (node.op == Op::spread), "the input's rows do not suit it");
    node.per_row = node.op == Op::spread;
    node.traced = true;
  }
}

}  // namespace

// Releasing inputs recursively would overflow the stack on a deep graph.
Node::~Node() {
  std::vector<Tensor> orphans = std::move(inputs);
  while (!orphans.empty()) {
    const Tensor last = std::move(orphans.back());
    orphans.pop_back();
    if (last.node_.use_count() != 1) continue;
    for (Tensor& input : const_cast<Node&>(*last.node_).inputs) orphans.push_back(std::move(input));
  }
}

Tensor make_node(Op op, std::vector<Tensor> inputs, Attributes attributes) {
  auto node = std::make_shared<Node>();
  node->op = op;
  node->inputs = std::move(inputs);
  node->attributes = std::move(attributes);
  infer(*node);
  node->size = size_of(node->shape);
  const bool at_once = !node->traced && (node->per_row || std::ranges::all_of(node->inputs, is_literal));
  return at_once ? interpret(*node) : Tensor(std::move(node));
}

Tensor make_constant(Buffer values, const Shape& shape, std::optional<std::size_t> rows) {
  auto node = std::make_shared<Node>();
  node->dtype = values.dtype();
  node->shape = shape;
  node->size = size_of(shape);
  node->per_row = rows.has_value();
  node->rows = rows.value_or(1);
  node->values = std::make_shared<Buffer>(std::move(values));
  return Tensor(std::move(node));
}

Tensor make_map(Map map, std::vector<Tensor> arguments) {
  const DType dtype = common_dtype(arguments);
  for (Tensor& argument : arguments) {
    if (argument.dtype() != dtype) argument = make_node(Op::cast, {argument}, {.dtype = dtype});
  }
  return make_node(Op::map, std::move(arguments), {.map = map});
}

Tensor make_apply(std::shared_ptr<const Kernel> kernel, const Tensor& arguments, const Tensor& plain) {
  if (!plain.defined()) return make_node(Op::apply, {arguments}, {.kernel = std::move(kernel)});
  if (!arguments.is_traced() || !arguments.is_per_row() || arguments.dtype() != plain.dtype()) return plain;
  return make_node(Op::apply, {arguments, plain}, {.kernel = std::move(kernel)});
}

Tensor defer(const Tensor& tensor) {
  if (!tensor.is_per_row() || tensor.is_traced()) return tensor;
  const Node& source = tensor.node();
  auto node = std::make_shared<Node>();
  node->dtype = source.dtype;
  node->shape = source.shape;
  node->size = source.size;
  node->rows = source.rows;
  node->values = source.values;
  node->per_row = node->traced = true;
  return Tensor(std::move(node));
}

DType common_dtype(const std::vector<Tensor>& tensors) {
  const bool all_literal = std::ranges::all_of(tensors, is_literal);
  const auto is_wide = [&](const Tensor& t) { return t.dtype() == float64 && (all_literal || !is_literal(t)); };
  return std::ranges::any_of(tensors, is_wide) ? float64 : float32;
}

}  // namespace mixden::detail

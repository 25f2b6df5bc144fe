#include "graph/operations/registry.hpp"

namespace mixden::detail {
namespace {

/// A constant, whose node holds the values: shared ones, or rows of data.
struct Constant final : Operation {
  std::string_view name() const override { return "constant"; }
  Form form(const Tensors& /*inputs*/) const override { return {}; }

  void save(const Node& node, NodeWriter& fields) const override {
    if (node.per_row) return Operation::save(node, fields);
    fields.dtype(node.dtype);
    fields.integers("shape", node.shape);
    fields.numbers("values", *node.values);
  }
};

std::shared_ptr<Node> node_of(std::shared_ptr<const Buffer> values, const Shape& shape,
                              std::optional<std::size_t> rows) {
  auto node = std::make_shared<Node>();
  node->op = std::make_shared<Constant>();
  node->dtype = values->dtype();
  node->shape = shape;
  node->size = size_of(shape);
  node->per_row = rows.has_value();
  node->rows = rows.value_or(1);
  node->values = std::move(values);
  return node;
}

}  // namespace

Tensor ops::read_constant(const SavedNode& saved) {
  return Tensor::shared(saved.integers("shape"), saved.numbers("values"), saved.dtype());
}

Tensor make_constant(Buffer values, const Shape& shape, std::optional<std::size_t> rows) {
  return Tensor(node_of(std::make_shared<Buffer>(std::move(values)), shape, rows));
}

Tensor defer(const Tensor& tensor) {
  if (!tensor.is_per_row() || tensor.is_traced()) return tensor;
  const std::shared_ptr<Node> node = node_of(tensor.node().values, tensor.shape(), tensor.node().rows);
  node->traced = true;
  return Tensor(node);
}

}  // namespace mixden::detail

#include "graph/operations/registry.hpp"

namespace mixden {
namespace detail {
namespace {

/// A parameter. Its node refers to the variable, which a file names by its path.
struct Stored final : Operation {
  std::string_view name() const override { return "parameter"; }
  Form form(const Tensors& /*inputs*/) const override { return {}; }
  void save(const Node& node, NodeWriter& fields) const override { fields.path(*node.variable); }
};

Tensor refer_to(const std::shared_ptr<Variable>& variable) {
  auto node = std::make_shared<Node>();
  node->op = std::make_shared<Stored>();
  node->dtype = variable->values.dtype();
  node->shape = variable->shape;
  node->size = size_of(variable->shape);
  node->variable = variable;
  return Tensor(std::move(node));
}

}  // namespace

Tensor ops::read_parameter(const SavedNode& saved) { return saved.resolver.parameter(saved.text("path")); }

}  // namespace detail

Parameter::Parameter(const std::shared_ptr<detail::Variable>& variable) : Tensor(detail::refer_to(variable)) {}

}  // namespace mixden

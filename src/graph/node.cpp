#include "graph/node.hpp"

#include <algorithm>

#include "graph/interpreter.hpp"

namespace mixden::detail {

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

Tensor make_node(std::shared_ptr<const Operation> op, Tensors inputs) {
  auto node = std::make_shared<Node>();
  Form form = op->form(inputs);
  node->op = std::move(op);
  node->inputs = std::move(inputs);
  node->dtype = form.dtype;
  node->size = size_of(form.shape);
  node->shape = std::move(form.shape);
  node->per_row = form.per_row;
  node->traced = form.traced;
  const bool at_once = !node->traced && (node->per_row || std::ranges::all_of(node->inputs, is_literal));
  return at_once ? interpret(*node) : Tensor(std::move(node));
}

DType common_dtype(const std::vector<Tensor>& tensors) {
  const bool all_literal = std::ranges::all_of(tensors, is_literal);
  const auto is_wide = [&](const Tensor& t) { return t.dtype() == float64 && (all_literal || !is_literal(t)); };
  return std::ranges::any_of(tensors, is_wide) ? float64 : float32;
}

}  // namespace mixden::detail

#include "graph/traversal.hpp"

#include <unordered_set>

namespace mixden::detail {

std::vector<Tensor> sorted(const std::vector<Tensor>& outputs, const std::function<bool(const Node&)>& skip) {
  struct Visit {
    const Tensor* tensor;
    std::size_t next_input;
  };
  std::vector<Tensor> order;
  std::unordered_set<const Node*> seen;
  std::vector<Visit> path;
  const auto enter = [&](const Tensor& tensor) {
    if (seen.insert(&tensor.node()).second && !(skip && skip(tensor.node()))) path.push_back({&tensor, 0});
  };
  for (const Tensor& output : outputs) {
    enter(output);
    while (!path.empty()) {
      Visit& visit = path.back();
      const std::vector<Tensor>& inputs = visit.tensor->node().inputs;
      if (visit.next_input < inputs.size()) {
        enter(inputs[visit.next_input++]);
      } else {
        order.push_back(*visit.tensor);
        path.pop_back();
      }
    }
  }
  return order;
}

std::vector<Tensor> rewrite(const std::vector<Tensor>& outputs, const Rule& rule) {
  NodeMap<Tensor> replacements;
  const auto replace_all = [&](std::vector<Tensor> tensors) {
    for (Tensor& tensor : tensors) tensor = replacements.at(&tensor.node());
    return tensors;
  };
  for (const Tensor& old : sorted(outputs)) {
    const Node& node = old.node();
    std::vector<Tensor> inputs = replace_all(node.inputs);
    Tensor result = rule(old, inputs);
    if (!result.defined()) {
      bool changed = false;
      for (std::size_t k = 0; k < inputs.size(); ++k) changed |= &inputs[k].node() != &node.input(k);
      result = changed ? make_node(node.op, std::move(inputs), node.attributes) : old;
    }
    replacements.emplace(&node, std::move(result));
  }
  return replace_all(outputs);
}

std::vector<Tensor> substitute(const std::vector<Tensor>& outputs, const std::vector<Tensor>& from,
                               const std::vector<Tensor>& to) {
  NodeMap<Tensor> partners;
  for (std::size_t k = 0; k < from.size(); ++k) partners.emplace(&from[k].node(), to[k]);
  return rewrite(outputs, [&](const Tensor& old, const std::vector<Tensor>& inputs) {
    const Node& node = old.node();
    if (const auto found = partners.find(&node); found != partners.end()) return found->second;
    // Where a per-row tensor has given way to a shared one, these two may have lost a side's rows.
    if (node.op == Op::apply && inputs.size() == 2) return make_apply(node.attributes.kernel, inputs[0], inputs[1]);
    if (node.op == Op::when_training && inputs[0].is_per_row() != inputs[1].is_per_row()) {
      return make_node(Op::when_training, {with_rows(inputs[0]), with_rows(inputs[1])});
    }
    if (node.op == Op::spread) return with_rows(inputs[0]);
    return node.op == Op::random ? make_node(Op::random, {}, node.attributes) : Tensor();
  });
}

}  // namespace mixden::detail

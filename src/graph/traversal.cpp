#include "graph/traversal.hpp"

#include <algorithm>
#include <unordered_set>

#include "graph/operations/random.hpp"
#include "graph/operations/state.hpp"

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

namespace {

/// The traversal stops at the nodes that already have a replacement.
std::vector<Tensor> rewrite_above(const std::vector<Tensor>& outputs, NodeMap<Tensor> replacements, const Rule& rule) {
  const auto replace_all = [&](std::vector<Tensor> tensors) {
    for (Tensor& tensor : tensors) tensor = replacements.at(&tensor.node());
    return tensors;
  };
  for (const Tensor& old : sorted(outputs, [&](const Node& node) { return replacements.contains(&node); })) {
    const Node& node = old.node();
    std::vector<Tensor> inputs = replace_all(node.inputs);
    Tensor result = rule(old, inputs);
    if (!result.defined()) {
      result = same_nodes(inputs, node.inputs) ? old : make_node(node.op, inputs);
    }
    replacements.emplace(&node, std::move(result));
  }
  return replace_all(outputs);
}

NodeMap<Tensor> pair_up(const std::vector<Tensor>& from, const std::vector<Tensor>& to) {
  NodeMap<Tensor> partners;
  for (std::size_t k = 0; k < from.size(); ++k) partners.emplace(&from[k].node(), to[k]);
  return partners;
}

Tensor rebuilt(const Tensor& old, const std::vector<Tensor>& inputs) {
  return same_nodes(inputs, old.node().inputs) ? old : old.node().op->rebuilt(inputs);
}

}  // namespace

std::vector<Tensor> rewrite(const std::vector<Tensor>& outputs, const Rule& rule, const std::vector<Tensor>& bounds) {
  return rewrite_above(outputs, pair_up(bounds, bounds), rule);
}

std::vector<Tensor> replace(const std::vector<Tensor>& outputs, const std::vector<Tensor>& from,
                            const std::vector<Tensor>& to) {
  return rewrite_above(outputs, pair_up(from, to), rebuilt);
}

std::vector<Tensor> substitute(const std::vector<Tensor>& outputs, const std::vector<Tensor>& from,
                               const std::vector<Tensor>& to) {
  return rewrite_above(outputs, pair_up(from, to), [](const Tensor& old, const std::vector<Tensor>& inputs) {
    const Node& node = old.node();
    return node.as<ops::Random>() || node.as<ops::State>() ? make_node(node.op, {}) : rebuilt(old, inputs);
  });
}

bool same_nodes(const std::vector<Tensor>& a, const std::vector<Tensor>& b) {
  return std::ranges::equal(a, b, [](const Tensor& x, const Tensor& y) { return &x.node() == &y.node(); });
}

}  // namespace mixden::detail

#include "graph/simplify.hpp"

#include "graph/traversal.hpp"

namespace mixden::detail {
namespace {

Tensor choose(const Node& node, const std::vector<Tensor>& inputs, Simplification mode) {
  if (node.op == Op::call) return inputs[0];
  if (node.op == Op::when_training) return inputs[mode.training ? 0 : 1];
  if (node.op == Op::apply && inputs.size() == 2) {
    return mode.fusion ? make_apply(node.attributes.kernel, inputs[0]) : inputs[1];
  }
  return {};
}

/// These have a slope that follows from their output, so the sum before them need not be kept.
bool is_activation(Map map) {
  return map == Map::relu || map == Map::elu || map == Map::tanh || map == Map::sigmoid || map == Map::softplus;
}

Tensor fuse_dense(const Node& node, const std::vector<Tensor>& inputs, const NodeMap<int>& uses) {
  if (node.op != Op::map || uses.at(&node.input(0)) != 1) return {};
  const Node& product = inputs[0].node();
  if (product.op != Op::matmul || !product.per_row || product.attributes.map) return {};
  if (is_activation(*node.attributes.map)) return make_node(Op::matmul, product.inputs, {.map = node.attributes.map});
  const bool adds_bias = node.attributes.map == Map::add && product.inputs.size() == 2 && !inputs[1].is_per_row() &&
                         inputs[1].shape() == Shape{product.last_extent()};
  return adds_bias ? make_node(Op::matmul, {product.inputs[0], product.inputs[1], inputs[1]}) : Tensor();
}

}  // namespace

std::vector<Tensor> simplify(const std::vector<Tensor>& outputs, Simplification mode) {
  std::vector<Tensor> chosen =
      rewrite(outputs, [&](const Tensor& old, const auto& inputs) { return choose(old.node(), inputs, mode); });
  if (!mode.fusion) return chosen;
  NodeMap<int> uses;
  for (const Tensor& output : chosen) ++uses[&output.node()];
  for (const Tensor& tensor : sorted(chosen)) {
    for (const Tensor& input : tensor.node().inputs) ++uses[&input.node()];
  }
  return rewrite(chosen, [&](const Tensor& old, const auto& inputs) { return fuse_dense(old.node(), inputs, uses); });
}

}  // namespace mixden::detail

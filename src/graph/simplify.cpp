#include "graph/simplify.hpp"

#include "graph/operations/gate.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {

std::vector<Tensor> simplify(const std::vector<Tensor>& outputs, Simplification mode) {
  Tensors chosen = rewrite(outputs, [&](const Tensor& old, const Tensors& inputs) {
    const std::optional<Map> map = old.node().op->map();
    return map && mode.fusion ? fused_gate(*map, inputs, mode.training) : old.node().op->simplified(inputs, mode);
  });
  if (!mode.fusion) return chosen;
  NodeMap<int> uses;
  for (const Tensor& output : chosen) ++uses[&output.node()];
  for (const Tensor& tensor : sorted(chosen)) {
    for (const Tensor& input : tensor.node().inputs) ++uses[&input.node()];
  }
  return rewrite(chosen, [&](const Tensor& old, const Tensors& inputs) {
    const std::optional<Map> map = old.node().op->map();
    return map && uses.at(&old.node().input(0)) == 1 ? inputs[0].node().op->fused_with(*map, inputs) : Tensor();
  });
}

}  // namespace mixden::detail

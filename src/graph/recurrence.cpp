#include "graph/recurrence.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/fail.hpp"
#include "graph/operations/carry.hpp"
#include "graph/operations/input.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {

bool Carry::is_backward() const { return state.node().as<ops::State>()->is_backward; }

Tensor make_state(DType dtype, const Shape& shape) { return make_node<ops::State>({}, dtype, shape, false); }

Tensor carry(const Tensor& value, const Tensor& state, const Tensor& next) {
  return make_node<ops::Carry>({value, state, next});
}

Recurrence split_carries(const std::vector<Tensor>& outputs) {
  NodeMap<Tensor> next_of;
  const auto strip = [&](const Tensor& old, const std::vector<Tensor>& inputs) -> Tensor {
    if (!old.node().as<ops::Carry>()) return {};
    if (!next_of.emplace(&inputs[1].node(), inputs[2]).second) fail<ArgumentError>("a state has two next values");
    return inputs[0];
  };
  Recurrence step{rewrite(outputs, strip), {}};

  std::unordered_set<const Node*> seen;
  const auto find_states = [&](const std::vector<Tensor>& tensors) {
    for (const Tensor& tensor : sorted(tensors, [&](const Node& node) { return !seen.insert(&node).second; })) {
      if (!tensor.node().as<ops::State>()) continue;
      const auto next = next_of.find(&tensor.node());
      if (next == next_of.end())
        fail<ArgumentError>("a state of shape {} has no next value", to_string(tensor.shape()));
      step.carries.push_back({tensor, next->second});
    }
  };
  find_states(step.outputs);
  for (std::size_t done = 0; done < step.carries.size();) find_states({step.carries[done++].next});
  return step;
}

bool has_sequences(const std::vector<Tensor>& inputs) {
  return std::ranges::any_of(inputs, [](const Tensor& input) { return input_options(input.node()).is_sequence; });
}

}  // namespace mixden::detail

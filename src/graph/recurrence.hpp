#pragma once

#include <vector>

#include "graph/node.hpp"

// A graph over sequences describes one step. Its states are leaves, and `Op::carry` says what each holds next.
namespace mixden::detail {

struct Carry {
  Tensor state;
  Tensor next;

  /// Gradients go from the last step to the first.
  bool is_backward() const { return state.node().attributes.transposed; }
};

/// One step, with no `Op::carry` left in it.
struct Recurrence {
  std::vector<Tensor> outputs;
  /// Those that the outputs depend on, however many steps later.
  std::vector<Carry> carries;
};

Recurrence split_carries(const std::vector<Tensor>& outputs);

/// Whether any of the tensors is an input that takes sequences.
bool has_sequences(const std::vector<Tensor>& inputs);

}  // namespace mixden::detail

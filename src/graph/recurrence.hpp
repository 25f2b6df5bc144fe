#pragma once

#include <vector>

#include "graph/node.hpp"

// A graph over sequences describes one step. Its states are leaves, and `carry` says what each holds next.
namespace mixden::detail {

struct Carry {
  Tensor state;
  Tensor next;

  /// Whether the state runs from the last step to the first, as a gradient does.
  bool is_backward() const;
};

/// One step, with no `carry` left in it.
struct Recurrence {
  std::vector<Tensor> outputs;
  /// The carries that the outputs depend on, at this step or any later one.
  std::vector<Carry> carries;
};

/// A leaf that holds what `carry` gave it at the step before, and 0 at the first step.
Tensor make_state(DType dtype, const Shape& shape);
/// `value` itself, which also makes `next` the state's value at the next step.
Tensor carry(const Tensor& value, const Tensor& state, const Tensor& next);

Recurrence split_carries(const std::vector<Tensor>& outputs);

/// Whether any of the tensors is an input that takes sequences.
bool has_sequences(const std::vector<Tensor>& inputs);

}  // namespace mixden::detail

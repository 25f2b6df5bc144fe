#pragma once

#include "graph/gradient.hpp"
#include "graph/operations/state.hpp"

namespace mixden::detail::ops {

/// The first input. It also makes the third the next step's value of the second, a State. `split_carries` takes it out
/// of a graph before that is lowered.
struct Carry final : Operation {
  std::string_view name() const override { return "carry"; }
  void save(const Node& /*node*/, NodeWriter& /*fields*/) const override {}

  Form form(const Tensors& inputs) const override {
    expect(inputs.size() == 3, "wrong number of inputs");
    const Node& state = inputs[1].node();
    const Node& next = inputs[2].node();
    expect(state.as<State>() && next.per_row && next.shape == state.shape && next.dtype == state.dtype,
           "the next value does not fit the state");
    return {inputs[0].shape(), inputs[0].dtype(), inputs[0].is_per_row(), true};
  }

  bool passes_gradient(std::size_t input) const override { return input == 0; }
  void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const override {
    backward.add(y.node().inputs[0], g);
  }
};

inline Tensor read_carry(const SavedNode& saved) { return make_node<Carry>(saved.inputs()); }

}  // namespace mixden::detail::ops

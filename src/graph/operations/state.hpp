#pragma once

#include "graph/saved_node.hpp"

namespace mixden::detail::ops {

/// The value that a Carry left at the step before or, for a backward state, at the step after. It is 0 at first.
struct State final : Operation {
  State(DType type, Shape extents, bool backward) : dtype(type), shape(std::move(extents)), is_backward(backward) {}

  std::string_view name() const override { return "state"; }
  Form form(const Tensors& /*inputs*/) const override { return {shape, dtype, true, true}; }

  void save(const Node& /*node*/, NodeWriter& fields) const override {
    fields.dtype(dtype);
    fields.integers("shape", shape);
  }

  DType dtype;
  Shape shape;
  bool is_backward;
};

inline Tensor read_state(const SavedNode& saved) {
  return make_node<State>({}, saved.dtype(), saved.integers("shape"), false);
}

}  // namespace mixden::detail::ops

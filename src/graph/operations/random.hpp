#pragma once

#include "graph/lowering.hpp"
#include "graph/saved_node.hpp"

namespace mixden::detail::ops {

/// Uniform noise in (0, 1), drawn afresh for every row and step.
struct Random final : Operation {
  Random(DType type, Shape extents) : dtype(type), shape(std::move(extents)) {}

  std::string_view name() const override { return "random_uniform"; }
  Form form(const Tensors& /*inputs*/) const override { return {shape, dtype, true, true}; }

  void save(const Node& /*node*/, NodeWriter& fields) const override {
    fields.dtype(dtype);
    fields.integers("shape", shape);
  }

  LineList lower(const Node& node, Lowering& lowering) const override {
    return lowering.transform({.kind = Instruction::Kind::random,
                               .dtype = dtype,
                               .outputs = node.size,
                               .stream = lowering.noise_stream(node)},
                              {}, node.size);
  }

  DType dtype;
  Shape shape;
};

inline Tensor read_random_uniform(const SavedNode& saved) {
  return make_node<Random>({}, saved.dtype(), saved.integers("shape"));
}

}  // namespace mixden::detail::ops

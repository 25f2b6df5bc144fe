#pragma once

#include "core/shapes.hpp"
#include "graph/node.hpp"
#include "mixden/layer.hpp"

namespace mixden::detail {

/// Marks the output of a layer, so that a model can find its layers from its outputs.
struct Mark final : Operation {
  Mark(Layer called, std::string words) : layer(std::move(called)), output(std::move(words)) {}

  std::string_view name() const override { return "mark"; }
  bool is_mark() const override { return true; }
  Form form(const Tensors& inputs) const override { return form_of(inputs, 1, 1); }
  std::vector<int> sources(const Node& node) const override { return iota(node.size); }
  Tensor simplified(const Tensors& inputs, Simplification /*mode*/) const override { return inputs[0]; }

  Layer layer;
  /// The layer's output in words, for a model's summary.
  std::string output;
};

}  // namespace mixden::detail

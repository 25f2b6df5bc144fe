#pragma once

#include "graph/saved_node.hpp"

namespace mixden::detail {

struct InputOptions {
  std::string name{};
  /// Whether a row of its table holds many steps, and the value that fills those to skip.
  bool is_sequence = false;
  std::optional<double> padding{};
  /// Whether a row ends in `seal`, which shows that an encoder made it and not a caller who may mistake the order.
  bool is_sealed = false;
};

/// The last value of a sealed row. Float32 holds it exactly, and real data is unlikely to.
inline constexpr double seal = -7180309;

namespace ops {

/// A row of data, or an argument of a distribution.
struct Input final : Operation {
  Input(DType type, Shape extents, InputOptions more)
      : dtype(type), shape(std::move(extents)), options(std::move(more)) {}

  std::string_view name() const override { return "input"; }
  Form form(const Tensors& /*inputs*/) const override { return {shape, dtype, true, true}; }

  void save(const Node& /*node*/, NodeWriter& fields) const override {
    fields.dtype(dtype);
    fields.integers("shape", shape);
    fields.text("name", options.name);
    fields.flag("sequence", options.is_sequence);
    fields.flag("sealed", options.is_sealed);
    if (options.padding) fields.number("padding", *options.padding);
  }

  DType dtype;
  Shape shape;
  InputOptions options;
};

inline Tensor read_input(const SavedNode& saved) {
  InputOptions options{saved.has("name") ? saved.text("name") : "", saved.has("sequence") && saved.flag("sequence")};
  if (options.is_sequence && saved.has("padding")) options.padding = saved.number("padding");
  options.is_sealed = saved.has("sealed") && saved.flag("sealed");
  return make_node<Input>({}, saved.dtype(), saved.integers("shape"), options);
}

}  // namespace ops

/// An input's options, or the defaults for a node that is not an input.
inline const InputOptions& input_options(const Node& node) {
  static const InputOptions plain;
  const auto* input = node.as<ops::Input>();
  return input ? input->options : plain;
}

}  // namespace mixden::detail

#pragma once

#include <optional>

#include "graph/node.hpp"
#include "onnx/graph.hpp"

namespace mixden::detail::onnx {

/// The numbers that stand for texts.
struct Labels {
  std::map<std::string, int> codes{};
  /// The code of any other text.
  int otherwise = 0;
};

/// An input or output of the file, and the per-row tensor that it is. The rows become its first axis.
struct Port {
  Name name;
  Tensor tensor;
  /// Set for an input that takes strings. The tensor then holds their codes.
  std::optional<Labels> labels{};
};

/// Throws ArgumentError for an operation that ONNX cannot express, and if two ports have one name.
Graph translate(const std::vector<Port>& inputs, const std::vector<Port>& outputs);

/// A loop over the rows of `x`, whose memory therefore does not grow with them. `result` is computed from `stand_in`,
/// an Input that holds the current row of `x`, and from constants with `count` rows. Those `count` rows of `result`
/// become the last axis.
Tensor for_each_row(const Tensor& x, const Tensor& stand_in, const Tensor& result, int count);

/// The name of the Kernel that a node applies, or nothing.
std::string kernel_of(const Node& node);

}  // namespace mixden::detail::onnx

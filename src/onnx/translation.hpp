#pragma once

#include <optional>

#include "graph/node.hpp"
#include "onnx/graph.hpp"

namespace mixden::detail::onnx {

/// The numbers that stand for texts.
struct Labels {
  std::map<std::string, int> codes{};
  /// For any other text.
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

/// For each row of `x`, all `count` rows of `result`, as a last axis. That depends on constants with `count` rows, and
/// on `stand_in`, an Input that holds the row of `x`. It becomes a loop, so its memory does not grow with the rows.
Tensor for_each_row(const Tensor& x, const Tensor& stand_in, const Tensor& result, int count);

/// The name of the Kernel that a node applies, or nothing.
std::string kernel_of(const Node& node);

}  // namespace mixden::detail::onnx

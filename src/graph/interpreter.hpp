#pragma once

#include <span>

#include "graph/node.hpp"

// The plain definition of each operation, in double precision, one element at a time. It serves concrete tensors,
// and the few shared values of a program that have no vector kernel.
namespace mixden::detail {

/// Computes `rows` rows of a node from its inputs' values.
void interpret(const Node& node, std::span<const void* const> inputs, void* output, std::size_t rows);

/// A constant that holds the value of a node whose inputs are not traced.
Tensor interpret(const Node& node);

/// A constant that holds the present value of a tensor, which may depend on parameters. Throws if it is traced.
Tensor evaluate(const Tensor& tensor);

/// Throws if a parameter has no values yet.
const Buffer& values_of(const Variable& variable);

}  // namespace mixden::detail

#pragma once

#include <span>

#include "graph/node.hpp"

// Runs the plain definitions of operations. They serve concrete tensors, and the few shared values of a program that
// have no vector kernel.
namespace mixden::detail {

/// The numbers that an operation's plain definition reads and writes.
class Reference {
 public:
  Reference(const Node& node, std::span<const void* const> inputs, void* output, std::size_t rows)
      : node_(node), inputs_(inputs), output_(output), rows_(rows) {}

  /// An element of an input, in the present row.
  double operator()(std::size_t input, int index) const {
    const Node& source = node_.input(input);
    return read(source.dtype, inputs_[input], (source.per_row ? row_ * source.size : 0) + index);
  }

  /// Sets element i of every row to `element(i)`.
  template <class Element>
  void each(const Element& element) {
    for (row_ = 0; row_ < rows_; ++row_) {
      for (int i = 0; i < node_.size; ++i) write(node_.dtype, output_, row_ * node_.size + i, element(i));
    }
  }

  /// Sets every row to what `fill` makes of a vector of zeros.
  template <class Fill>
  void each_row(const Fill& fill) {
    std::vector<double> result;
    each([&](int i) {
      if (i > 0) return result[i];
      result.assign(node_.size, 0);
      fill(result);
      return result[0];
    });
  }

 private:
  const Node& node_;
  std::span<const void* const> inputs_;
  void* output_;
  std::size_t rows_;
  std::size_t row_ = 0;
};

/// Computes `rows` rows of a node from its inputs' values.
void interpret(const Node& node, std::span<const void* const> inputs, void* output, std::size_t rows);

/// A constant that holds the value of a node whose inputs are not traced.
Tensor interpret(const Node& node);

/// A constant that holds the present value of a tensor, which may depend on parameters. Throws if it is traced.
Tensor evaluate(const Tensor& tensor);

/// Throws if a parameter has no values yet.
const Buffer& values_of(const Variable& variable);

}  // namespace mixden::detail

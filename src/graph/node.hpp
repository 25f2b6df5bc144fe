#pragma once

#include <memory>
#include <optional>
#include <typeinfo>
#include <vector>

#include "core/buffer.hpp"
#include "graph/kernel.hpp"
#include "graph/operation.hpp"
#include "mixden/parameter.hpp"

namespace mixden::detail {

/// What a Parameter refers to. The address of its values never changes.
struct Variable {
  Shape shape{};
  Buffer values{};
  Penalty penalty{};
  bool frozen = false;
  bool is_buffer = false;
  Initializer initializer{};
  /// Whether the initializer has yet to run.
  bool pending = false;
  /// Whether the values are still as the initializer drew them: not assigned, and not trained.
  bool is_fresh = false;
  /// The stream that the initializer last drew from.
  std::uint64_t key = 0;
};

struct Node {
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  std::shared_ptr<const Operation> op;
  DType dtype = float64;
  Shape shape;
  int size = 1;
  bool per_row = false;
  /// Has no values until a program runs. A node that depends on parameters alone is recorded, but is not traced.
  bool traced = false;
  std::vector<Tensor> inputs;

  /// `values` and `rows` are set for a constant, and `variable` for a parameter.
  std::shared_ptr<const Buffer> values;
  std::size_t rows = 1;
  std::shared_ptr<Variable> variable;

  const Node& input(std::size_t index) const { return inputs[index].node(); }
  int last_extent() const { return shape.empty() ? 1 : shape.back(); }

  /// The node's operation if that is a T, else null.
  template <class T>
  const T* as() const {
    const Operation& own = *op;
    return typeid(own) == typeid(T) ? static_cast<const T*>(&own) : nullptr;
  }
};

/// Checks an operation and records it, or computes it if its inputs have values that cannot change.
Tensor make_node(std::shared_ptr<const Operation> op, Tensors inputs);

template <class T, class... Fields>
Tensor make_node(Tensors inputs, Fields&&... fields) {
  return make_node(std::make_shared<T>(std::forward<Fields>(fields)...), std::move(inputs));
}

/// `rows` is absent for a shared tensor.
Tensor make_constant(Buffer values, const Shape& shape, std::optional<std::size_t> rows = std::nullopt);

/// Brings the arguments to one element type, then applies the map.
Tensor make_map(Map map, std::vector<Tensor> arguments);

/// Applies a kernel to the last axis of `arguments`. `plain`, if given, is the same value in plain operations.
Tensor make_apply(std::shared_ptr<const Kernel> kernel, const Tensor& arguments, const Tensor& plain = {});

/// A traced stand-in for concrete rows: operations on it are recorded, and the executor reads the rows later.
Tensor defer(const Tensor& tensor);

/// The tensor itself if it is per-row, else a traced tensor that repeats it in every row.
Tensor with_rows(const Tensor& tensor);

/// The products of two lists of matrices, with the same leading axes. Unlike `matmul`'s kernel, `b` may be per-row.
Tensor row_matmul(const Tensor& a, const Tensor& b);

/// The shared sum of a per-row tensor over the rows.
Tensor sum_rows(const Tensor& tensor);

/// The elements at the flat `indices`, laid out as `shape`.
Tensor gather_flat(const Tensor& x, Shape shape, std::vector<int> indices);

/// Zeros of this shape, with the pieces' elements added at the flat `indices`, in order.
Tensor scatter_add(Tensors pieces, Shape shape, std::vector<int> indices);

/// The gradient by a table of this shape. `lookups` has, for each `take` from it, the indices and the gradient by what
/// was taken.
Tensor sum_into_rows(Tensors lookups, Shape shape);

/// Whether the tensor is a shared constant. Such a literal takes on the element type of the tensors it meets.
inline bool is_literal(const Tensor& tensor) { return tensor.node().values && !tensor.is_per_row(); }

DType common_dtype(const std::vector<Tensor>& tensors);

}  // namespace mixden::detail

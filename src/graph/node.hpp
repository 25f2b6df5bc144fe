#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/buffer.hpp"
#include "graph/kernel.hpp"
#include "kernels/map.hpp"
#include "mixden/parameter.hpp"
#include "mixden/tensor.hpp"

namespace mixden {
class Layer;
}

namespace mixden::detail {

enum class Op {
  // Leaves.
  constant,
  parameter,
  input,
  random,
  state,  ///< What the step before left: see `carry`. It is 0 at first. A `transposed` one comes from the step after.
  // Operations that a saved graph may hold.
  map,            ///< Element by element, with broadcasting.
  cast,           ///< To `dtype`.
  reshape,        ///< To `shape`.
  gather,         ///< Flat `indices`, laid out as `shape`.
  concatenate,    ///< Along the last axis.
  sum,            ///< Over the last axis.
  max,            ///< Over the last axis.
  matmul,         ///< By a shared matrix. Fusion adds a bias input and an activation.
  stop_gradient,  ///< With a `name`, a gradient through it is an error with that reason.
  when_training,  ///< The first input in training, else the second.
  partials,       ///< Not saved: `apply`'s value and derivatives. It sorts first, so that `apply` can reuse it.
  apply,          ///< `kernel` over the last axis. A second input is the same value in plain operations.
  spread,         ///< A shared value in every row.
  carry,          ///< The first input. It also makes the third the next step's value of the second, a state.
  // Operations that exist only while a model is built or differentiated.
  call,         ///< Marks the output of a layer.
  scatter_add,  ///< Adds the inputs' elements, in order, at flat `indices` of zeros laid out as `shape`.
  sum_rows,     ///< Per-row to shared.
  outer_rows,   ///< The sum over rows and leading axes of the outer products of the last axes.
};

struct Attributes {
  std::optional<Map> map{};
  DType dtype = float32;
  Shape shape{};
  std::vector<int> indices{};
  bool transposed = false;
  std::string name{};
  std::shared_ptr<const Kernel> kernel{};
  std::shared_ptr<const Layer> layer{};
  /// For an input: whether a row of its table holds many steps, and the value that fills those to skip.
  bool sequence = false;
  std::optional<double> padding{};
};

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
  /// The stream that the initializer last drew from.
  std::uint64_t key = 0;
};

struct Node {
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  Op op = Op::constant;
  DType dtype = float64;
  Shape shape;
  int size = 1;
  bool per_row = false;
  /// Has no values until a program runs. A node that depends on parameters alone is recorded, but is not traced.
  bool traced = false;
  std::vector<Tensor> inputs;
  Attributes attributes;

  std::shared_ptr<const Buffer> values;
  std::size_t rows = 1;
  std::shared_ptr<Variable> variable;

  const Node& input(std::size_t index) const { return inputs[index].node(); }
  int last_extent() const { return shape.empty() ? 1 : shape.back(); }
};

/// Checks an operation and records it, or computes it if its inputs have values that cannot change.
Tensor make_node(Op op, std::vector<Tensor> inputs, Attributes attributes = {});

/// `rows` is absent for a shared tensor.
Tensor make_constant(Buffer values, const Shape& shape, std::optional<std::size_t> rows = std::nullopt);

/// Brings the arguments to one element type, then applies the map.
Tensor make_map(Map map, std::vector<Tensor> arguments);

/// `plain` may be left out.
Tensor make_apply(std::shared_ptr<const Kernel> kernel, const Tensor& arguments, const Tensor& plain = {});

/// A traced stand-in for concrete rows: operations on it are recorded, and the executor reads the rows later.
Tensor defer(const Tensor& tensor);

/// The tensor itself if it is per-row, else a traced tensor that repeats it in every row.
inline Tensor with_rows(const Tensor& tensor) { return tensor.is_per_row() ? tensor : make_node(Op::spread, {tensor}); }

/// Whether the tensor takes on the element type of those it meets.
inline bool is_literal(const Tensor& tensor) { return tensor.node().op == Op::constant && !tensor.is_per_row(); }

DType common_dtype(const std::vector<Tensor>& tensors);

}  // namespace mixden::detail

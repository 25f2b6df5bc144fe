#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/simplify.hpp"
#include "kernels/map.hpp"
#include "mixden/tensor.hpp"

namespace mixden::detail {

class Backward;
class Lowering;
class NodeWriter;
class Reference;

using Tensors = std::vector<Tensor>;

/// The number of a line for each element of a per-row tensor.
using LineList = std::vector<std::size_t>;

/// Where a shared value lies while a plan runs.
struct Slot {
  int storage = -1;
  std::size_t offset = 0;
};

/// All that is known of a result before it is computed.
struct Form {
  Shape shape;
  DType dtype;
  bool per_row;
  bool traced;
};

/// What a node of a graph does. Each file of `graph/operations/` holds one operation: its fields, its shape rule, its
/// plain definition, its gradient, its instructions and its saved form. An operation never changes, so nodes share it.
///
/// To add one, derive from this class in a new file, and define its public function there too. Declare that function in
/// `mixden/operations.hpp`, and list the name that it is saved under in `graph/operations/registry.hpp`.
class Operation {
 public:
  virtual ~Operation() = default;

  /// The operation's name in a saved graph.
  virtual std::string_view name() const = 0;
  /// The result's form. Throws ShapeError if the inputs do not suit the operation. The inputs and the fields may come
  /// from a file, so neither is trusted.
  virtual Form form(const Tensors& inputs) const = 0;
  /// Writes the fields. The default refuses, for operations that only a gradient holds.
  virtual void save(const Node& node, NodeWriter& fields) const;

  /// The plain definition, in double precision. It serves concrete tensors, and is what the instructions are tested
  /// against. The default suits an operation that has `sources`.
  virtual void evaluate(const Node& node, Reference& values) const;

  /// Whether a gradient flows back to that input.
  virtual bool passes_gradient(std::size_t /*input*/) const { return true; }
  /// Given the gradient `g` by the result `y`, adds the gradients by the inputs. The default refuses.
  virtual void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const;

  /// Emits the instructions of a per-row node, and gives its lines. The default suits an operation that has `sources`.
  virtual LineList lower(const Node& node, Lowering& lowering) const;
  /// Lowers a shared node, and gives its slot. By default `evaluate` computes the node in every run.
  virtual Slot lower_shared(const Tensor& tensor, Lowering& lowering) const;

  // The remaining members are optional hints for passes over a graph. Those that return a tensor return an empty one to
  // leave the node as it is.

  /// For an operation that only moves elements: for each element of the result, its position among those of all inputs,
  /// in order.
  virtual std::vector<int> sources(const Node& /*node*/) const { return {}; }
  /// For an element-wise operation: which function it applies.
  virtual std::optional<Map> map() const { return std::nullopt; }
  /// The same value from operations nearer to element-wise functions and moves, which are all that a custom family's
  /// formula may hold.
  virtual Tensor expanded(const Tensors& /*inputs*/) const { return {}; }
  /// The node's replacement once it is known whether the graph trains, and whether it is fused.
  virtual Tensor simplified(const Tensors& /*inputs*/, Simplification /*mode*/) const { return {}; }
  /// One operation for `map(arguments)`, where this one's result is the first argument and has no other use.
  virtual Tensor fused_with(Map /*map*/, const Tensors& /*arguments*/) const { return {}; }
  /// The node on other inputs, where `make_node` cannot serve because one of them may have lost its rows.
  virtual Tensor rebuilt(const Tensors& /*inputs*/) const { return {}; }
  /// Whether about half of the result, or more, is exactly 0, so that a product gains by skipping the zeros.
  virtual bool is_mostly_zero(const Node& /*node*/) const { return false; }
  /// Whether the node is lowered before others of its depth, which may then use its lines.
  virtual bool goes_first() const { return false; }
  /// Whether the operation only labels its input. Such a mark is left out of a file.
  virtual bool is_mark() const { return false; }
};

/// Throws ShapeError unless `holds`. It is for conditions that only a damaged file can break.
void expect(bool holds, std::string_view what);

/// The first input's form, made per-row or traced if any input is. There must be from `least` to `most` inputs, all of
/// one element type.
Form form_of(const Tensors& inputs, std::size_t least, std::size_t most);
inline constexpr std::size_t any_number = SIZE_MAX;

}  // namespace mixden::detail

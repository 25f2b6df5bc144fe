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

  /// As files spell it.
  virtual std::string_view name() const = 0;
  /// Throws ShapeError if the inputs do not suit it. They, and the fields, may come from a file.
  virtual Form form(const Tensors& inputs) const = 0;
  /// Writes the fields. The default refuses, for operations that only a gradient holds.
  virtual void save(const Node& node, NodeWriter& fields) const;

  /// The plain definition, in double precision. It serves concrete tensors, and is what the instructions are tested
  /// against. The default suits an operation that has `sources`.
  virtual void evaluate(const Node& node, Reference& values) const;

  /// Whether a change in that input can move the result at all.
  virtual bool passes_gradient(std::size_t /*input*/) const { return true; }
  /// Given the gradient `g` by its result `y`, adds those by its inputs. The default refuses.
  virtual void carry_back(const Tensor& y, const Tensor& g, Backward& backward) const;

  /// Emits the instructions of a per-row node, and gives its lines. The default suits an operation that has `sources`.
  virtual LineList lower(const Node& node, Lowering& lowering) const;
  /// Likewise for a shared one. By default `evaluate` computes it in every run.
  virtual Slot lower_shared(const Tensor& tensor, Lowering& lowering) const;

  // The rest tell general code what it may assume. Those that give a tensor give an empty one to leave the node as it
  // is.

  /// If it only moves elements: for each element of the result, its position among those of all inputs, in order.
  virtual std::vector<int> sources(const Node& /*node*/) const { return {}; }
  /// If it is one of the functions that work element by element.
  virtual std::optional<Map> map() const { return std::nullopt; }
  /// The same value from operations that are nearer to those two kinds, for a family's formula.
  virtual Tensor expanded(const Tensors& /*inputs*/) const { return {}; }
  /// What takes its place once it is known whether the graph trains, and whether it is fused.
  virtual Tensor simplified(const Tensors& /*inputs*/, Simplification /*mode*/) const { return {}; }
  /// One operation for `map(arguments)`, where this one's result is the first argument and has no other use.
  virtual Tensor fused_with(Map /*map*/, const Tensors& /*arguments*/) const { return {}; }
  /// The node on other inputs, where `make_node` cannot serve because one of them may have lost its rows.
  virtual Tensor rebuilt(const Tensors& /*inputs*/) const { return {}; }
  /// Whether about half of the result, or more, is exactly 0, so that a product gains by skipping those.
  virtual bool is_mostly_zero(const Node& /*node*/) const { return false; }
  /// Whether it is lowered before others of its depth, which may then use its lines.
  virtual bool goes_first() const { return false; }
  /// Whether it gives its only input, and is left out of a file.
  virtual bool is_mark() const { return false; }
};

/// Throws ShapeError for what no public function would have built.
void expect(bool holds, std::string_view what);

/// The form of the first input, with the rows of any. There must be from `least` to `most` inputs, of one type.
Form form_of(const Tensors& inputs, std::size_t least, std::size_t most);
inline constexpr std::size_t any_number = SIZE_MAX;

}  // namespace mixden::detail

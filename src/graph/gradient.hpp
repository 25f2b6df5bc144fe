#pragma once

#include <unordered_set>
#include <vector>

#include "graph/traversal.hpp"

namespace mixden::detail {

/// The gradient of a shared scalar by each of `sources`, which are parameters or inputs, in reverse mode. The graph
/// must have been simplified. A source that the scalar does not depend on gets an empty tensor.
std::vector<Tensor> gradients(const Tensor& scalar, const std::vector<Tensor>& sources);

/// One reverse pass, which each operation adds its inputs' gradients to.
class Backward {
 public:
  Backward(const Tensor& scalar, const std::vector<Tensor>& sources);

  /// Whether the gradient by that input of the node is wanted.
  bool needs(const Node& node, std::size_t input) const;
  /// Adds `g` to the tensor's gradient. `g` may have a shape that the tensor was broadcast to.
  void add(const Tensor& tensor, const Tensor& g);
  /// Adds each element of `g` to the tensor's gradient at the matching one of the flat `indices`.
  void add_at(const Tensor& tensor, const Tensor& g, const std::vector<int>& indices);
  /// Adds to a table's gradient. `g` has a row of the table for each of the per-row `indices`.
  void add_to_rows(const Tensor& table, const Tensor& indices, const Tensor& g);

  /// The sum of what has been added for a tensor.
  Tensor total(const Tensor& tensor) const;
  /// The same gradient, wrapped in the carries that hand each state's gradient on to the step before.
  Tensor through_time(Tensor gradient) const;

 private:
  /// Gradients of single elements are kept apart and scattered together, so that twenty slices cost one pass. Gradients
  /// of a table's rows are kept apart too, so that the sum stays sparse.
  struct Shares {
    Tensor whole;
    Tensors pieces;
    std::vector<int> indices;
    Tensors lookups;
  };

  void add_later_steps(const Node& carry);

  std::unordered_set<const Node*> active_;
  NodeMap<Shares> shares_;
  std::vector<std::pair<Tensor, Tensor>> later_steps_;
};

/// g · slope, but 0 where g is 0, so that a branch which was not taken cannot turn a gradient into NaN.
inline Tensor chain(const Tensor& g, const Tensor& slope) { return make_map(Map::chain, {g, slope}); }

/// The gradient `g` of y = map(x…), carried back to argument `k`.
Tensor through_map(Map map, const Tensors& x, const Tensor& y, const Tensor& g, std::size_t k);

}  // namespace mixden::detail

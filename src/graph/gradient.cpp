#include "graph/gradient.hpp"

#include <algorithm>
#include <ranges>

#include "core/shapes.hpp"
#include "graph/operations/carry.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

/// Gives a gradient the element type of its tensor, and makes it per-row or shared as the tensor is.
Tensor suit(const Tensor& tensor, const Tensor& g) {
  const Tensor typed = cast(g, tensor.dtype());
  return tensor.is_per_row() ? with_rows(typed) : typed.is_per_row() ? sum_rows(typed) : typed;
}

Tensor plus(const Tensor& sum, const Tensor& more) { return sum.defined() ? sum + more : more; }

}  // namespace

Backward::Backward(const Tensor& scalar, const std::vector<Tensor>& sources) {
  for (const Tensor& source : sources) active_.insert(&source.node());
  const std::vector<Tensor> order = sorted({scalar});
  for (const Tensor& tensor : order) {
    const Node& node = tensor.node();
    if (node.as<ops::State>()) active_.insert(&node);
    if (node.as<ops::Carry>()) add_later_steps(node);
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      if (needs(node, k)) active_.insert(&node);
    }
  }
  add(scalar, cast(1.0, scalar.dtype()));
  for (const Tensor& tensor : std::views::reverse(order)) {
    const Node& node = tensor.node();
    if (node.inputs.empty() || !active_.contains(&node)) continue;
    if (const Tensor g = total(tensor); g.defined()) node.op->carry_back(tensor, g, *this);
  }
}

bool Backward::needs(const Node& node, std::size_t input) const {
  return active_.contains(&node.input(input)) && node.op->passes_gradient(input);
}

void Backward::add(const Tensor& tensor, const Tensor& g) {
  if (g.size() != tensor.size()) return add_at(tensor, g, broadcast_indices(tensor.shape(), g.shape()));
  Tensor& whole = shares_[&tensor.node()].whole;
  whole = plus(whole, reshape(suit(tensor, g), tensor.shape()));
}

void Backward::add_at(const Tensor& tensor, const Tensor& g, const std::vector<int>& indices) {
  Shares& shares = shares_[&tensor.node()];
  shares.pieces.push_back(suit(tensor, g));
  shares.indices.insert(shares.indices.end(), indices.begin(), indices.end());
}

void Backward::add_to_rows(const Tensor& table, const Tensor& indices, const Tensor& g) {
  Tensors& lookups = shares_[&table.node()].lookups;
  lookups.insert(lookups.end(), {indices, g});
}

Tensor Backward::total(const Tensor& tensor) const {
  const auto found = shares_.find(&tensor.node());
  if (found == shares_.end()) return {};
  const auto& [whole, pieces, indices, lookups] = found->second;
  const Tensor sum = pieces.empty() ? whole : plus(whole, scatter_add(pieces, tensor.shape(), indices));
  return lookups.empty() ? sum : plus(sum, sum_into_rows(lookups, tensor.shape()));
}

// The gradient by a state's next value comes from the steps after this one, so it is a state that runs backwards.
void Backward::add_later_steps(const Node& carry) {
  const Tensor& state = carry.inputs[1];
  const Tensor later = make_node<ops::State>({}, state.dtype(), state.shape(), true);
  add(carry.inputs[2], later);
  later_steps_.emplace_back(state, later);
}

Tensor Backward::through_time(Tensor gradient) const {
  for (const auto& [state, later] : later_steps_) {
    const Tensor g = total(state);
    gradient = make_node<ops::Carry>({gradient, later, g.defined() ? g : later});
  }
  return gradient;
}

std::vector<Tensor> gradients(const Tensor& scalar, const std::vector<Tensor>& sources) {
  const Backward backward(scalar, sources);
  std::vector<Tensor> result(sources.size());
  std::ranges::transform(sources, result.begin(), [&](const Tensor& source) { return backward.total(source); });
  if (const auto first = std::ranges::find_if(result, &Tensor::defined); first != result.end())
    *first = backward.through_time(*first);
  return result;
}

}  // namespace mixden::detail

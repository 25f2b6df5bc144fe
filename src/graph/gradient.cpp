#include "graph/gradient.hpp"

#include <algorithm>
#include <numbers>
#include <ranges>
#include <unordered_set>

#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/traversal.hpp"
#include "mixden/operations.hpp"

namespace mixden::detail {
namespace {

Tensor chain(const Tensor& g, const Tensor& slope) { return make_map(Map::chain, {g, slope}); }

/// The gradient `g` of y = map(x…), carried back to argument `k`.
Tensor through_map(Map map, const std::vector<Tensor>& x, const Tensor& y, const Tensor& g, std::size_t k) {
  switch (map) {
    case Map::negate:
      return -g;
    case Map::abs:
      return where(x[0] < 0.0, -g, where(x[0] > 0.0, g, 0.0));
    case Map::square:
      return chain(g, x[0] + x[0]);
    case Map::sqrt:
      return chain(g, 0.5 / y);
    case Map::exp:
      return chain(g, y);
    case Map::expm1:
      return chain(g, exp(x[0]));
    case Map::log:
      return chain(g, 1.0 / x[0]);
    case Map::log1p:
      return chain(g, 1.0 / (1.0 + x[0]));
    case Map::sin:
      return chain(g, cos(x[0]));
    case Map::cos:
      return chain(g, -sin(x[0]));
    case Map::erfc:
      return chain(g, -2 * std::numbers::inv_sqrtpi * exp(-square(x[0])));
    case Map::erfcx:
      return chain(g, 2.0 * (x[0] * y - std::numbers::inv_sqrtpi));
    case Map::log1pmx:
      return chain(g, -x[0] / (1.0 + x[0]));
    case Map::lgamma:
      return chain(g, digamma(x[0]));
    case Map::stirling:
      return chain(g, make_map(Map::stirling_derivative, {x[0]}));
    case Map::tanh:
      return make_map(Map::tanh_slope, {g, y});
    case Map::sigmoid:
      return make_map(Map::sigmoid_slope, {g, y});
    case Map::softplus:
      return make_map(Map::softplus_slope, {g, y});
    case Map::relu:
      return make_map(Map::relu_slope, {g, y});
    case Map::elu:
      return make_map(Map::elu_slope, {g, y});
    case Map::add:
      return g;
    case Map::subtract:
      return k == 0 ? g : -g;
    case Map::multiply:
    case Map::chain:
      return chain(g, x[1 - k]);
    case Map::divide:
      return chain(g, k == 0 ? 1.0 / x[1] : -y / x[1]);
    case Map::maximum:
    case Map::minimum: {
      const Tensor second_wins = map == Map::maximum ? x[0] < x[1] : x[1] < x[0];
      return k == 0 ? where(second_wins, 0.0, g) : where(second_wins, g, 0.0);
    }
    case Map::where:
      return k == 1 ? where(x[0], g, 0.0) : where(x[0], 0.0, g);
    default:
      fail<ArgumentError>("{} has no gradient", name_of(map));
  }
}

/// Whether a change in input `k` can move the node at all.
bool passes_gradient(const Node& node, std::size_t k) {
  if (node.op == Op::stop_gradient) return !node.attributes.name.empty();
  if (node.op == Op::carry) return k == 0;
  if (node.op != Op::map) return true;
  const Map map = *node.attributes.map;
  return map != Map::floor && map != Map::less && map != Map::less_equal && map != Map::equal &&
         (map != Map::where || k > 0);
}

Tensor sum_rows(const Tensor& tensor) { return make_node(Op::sum_rows, {tensor}); }

class Backward {
 public:
  Backward(const Tensor& scalar, const std::vector<Tensor>& sources) {
    for (const Tensor& source : sources) active_.insert(&source.node());
    const std::vector<Tensor> order = sorted({scalar});
    for (const Tensor& tensor : order) {
      const Node& node = tensor.node();
      if (node.op == Op::state) active_.insert(&node);
      if (node.op == Op::carry) add_later_steps(node);
      for (std::size_t k = 0; k < node.inputs.size(); ++k) {
        if (needs(node, k)) active_.insert(&node);
      }
    }
    add(scalar, cast(1.0, scalar.dtype()));
    for (const Tensor& tensor : std::views::reverse(order)) {
      if (tensor.node().inputs.empty()) continue;
      if (const Tensor g = total(tensor); g.defined()) carry_back(tensor, g);
    }
  }

  /// The sum of what has been added for a tensor.
  Tensor total(const Tensor& tensor) {
    const auto found = shares_.find(&tensor.node());
    if (found == shares_.end()) return {};
    auto& [whole, pieces, indices] = found->second;
    if (pieces.empty()) return whole;
    const Tensor scattered = make_node(Op::scatter_add, pieces, {.shape = tensor.shape(), .indices = indices});
    return whole.defined() ? whole + scattered : scattered;
  }

  /// The gradient, together with what hands each state's gradient on to the step before.
  Tensor through_time(Tensor gradient) {
    for (const auto& [state, later] : later_steps_) {
      const Tensor g = total(state);
      gradient = make_node(Op::carry, {gradient, later, g.defined() ? g : later});
    }
    return gradient;
  }

 private:
  /// Gradients of single elements are kept apart and scattered together, so that twenty slices cost one pass.
  struct Shares {
    Tensor whole;
    std::vector<Tensor> pieces;
    std::vector<int> indices;
  };

  bool needs(const Node& node, std::size_t k) const {
    return active_.contains(&node.input(k)) && passes_gradient(node, k);
  }

  /// The gradient by a state's next value comes from the steps after this one, so it is a state that runs backwards.
  void add_later_steps(const Node& carry) {
    const Tensor& state = carry.inputs[1];
    const Tensor later = make_node(Op::state, {}, {.dtype = state.dtype(), .shape = state.shape(), .transposed = true});
    add(carry.inputs[2], later);
    later_steps_.emplace_back(state, later);
  }

  static Tensor suit(const Tensor& tensor, const Tensor& g) {
    const Tensor typed = cast(g, tensor.dtype());
    return tensor.is_per_row() ? with_rows(typed) : typed.is_per_row() ? sum_rows(typed) : typed;
  }

  void add_at(const Tensor& tensor, const Tensor& g, const std::vector<int>& indices) {
    Shares& shares = shares_[&tensor.node()];
    shares.pieces.push_back(suit(tensor, g));
    shares.indices.insert(shares.indices.end(), indices.begin(), indices.end());
  }

  /// `g` has the shape that the tensor was broadcast to.
  void add(const Tensor& tensor, const Tensor& g) {
    if (g.size() != tensor.size()) return add_at(tensor, g, broadcast_indices(tensor.shape(), g.shape()));
    Tensor& whole = shares_[&tensor.node()].whole;
    const Tensor share = reshape(suit(tensor, g), tensor.shape());
    whole = whole.defined() ? whole + share : share;
  }

  void carry_back(const Tensor& y, const Tensor& g) {
    const Node& node = y.node();
    if (!active_.contains(&node)) return;
    const Tensor& x = node.inputs[0];
    switch (node.op) {
      case Op::map:
        for (std::size_t k = 0; k < node.inputs.size(); ++k) {
          if (needs(node, k)) add(node.inputs[k], through_map(*node.attributes.map, node.inputs, y, g, k));
        }
        return;
      case Op::gather:
        return add_at(x, g, node.attributes.indices);
      case Op::concatenate:
        return through_concatenate(node, g);
      case Op::sum:
        return add(x, broadcast_to(expand_dims(g, -1), x.shape()));
      case Op::max: {
        const Tensor is_largest = equal(x, expand_dims(y, -1));
        return add(x, where(is_largest, expand_dims(g / sum(is_largest), -1), 0.0));
      }
      case Op::matmul:
        return through_product(node, node.attributes.map ? through_map(*node.attributes.map, {}, y, g, 0) : g);
      case Op::apply:
        return through_kernel(node, g);
      case Op::stop_gradient:
        fail<ArgumentError>("no gradient is available: {}", node.attributes.name);
      case Op::carry:
      case Op::cast:
      case Op::reshape:
      case Op::spread:
      case Op::sum_rows:
        return add(x, g);
      default:
        fail<ArgumentError>("gradients of gradients are not available");
    }
  }

  void through_concatenate(const Node& node, const Tensor& g) {
    int begin = 0;
    for (std::size_t k = 0; k < node.inputs.size(); ++k) {
      const int end = begin + node.input(k).last_extent();
      if (needs(node, k)) add(node.inputs[k], slice(g, begin, end));
      begin = end;
    }
  }

  void through_product(const Node& node, const Tensor& g) {
    const Tensor& x = node.inputs[0];
    const Tensor& kernel = node.inputs[1];
    if (needs(node, 0)) add(x, make_node(Op::matmul, {g, kernel}, {.transposed = true}));
    const bool trains_bias = node.inputs.size() > 2 && needs(node, 2);
    if (!needs(node, 1)) {
      if (trains_bias) add(node.inputs[2], g);
    } else if (!node.per_row) {
      add(kernel, expand_dims(x, -1) * expand_dims(g, -2));
    } else if (!trains_bias) {
      add(kernel, make_node(Op::outer_rows, {x, g}));
    } else {
      // The bias is the weight of an input that is always 1, which spares a horizontal sum for each output.
      const Tensor both = make_node(Op::outer_rows, {concatenate({x, Tensor{1.0}}), g});
      add(kernel, slice(both, 0, kernel.shape()[0], 0));
      add(node.inputs[2], both[-1]);
    }
  }

  void through_kernel(const Node& node, const Tensor& g) {
    const Kernel& kernel = *node.attributes.kernel;
    if (!kernel.is_differentiable()) fail<ArgumentError>("no gradient is available for \"{}\"", kernel.name());
    const Tensor partials = make_node(Op::partials, node.inputs, node.attributes);
    add(node.inputs[0], chain(expand_dims(g, -1), slice(partials, 1, partials.shape().back())));
  }

  std::unordered_set<const Node*> active_;
  NodeMap<Shares> shares_;
  std::vector<std::pair<Tensor, Tensor>> later_steps_;
};

}  // namespace

std::vector<Tensor> gradients(const Tensor& scalar, const std::vector<Tensor>& sources) {
  Backward backward(scalar, sources);
  std::vector<Tensor> result(sources.size());
  std::ranges::transform(sources, result.begin(), [&](const Tensor& source) { return backward.total(source); });
  if (const auto first = std::ranges::find_if(result, &Tensor::defined); first != result.end())
    *first = backward.through_time(*first);
  return result;
}

}  // namespace mixden::detail

#include "distributions/structure.hpp"

#include <algorithm>
#include <unordered_set>

#include "distributions/registry.hpp"
#include "graph/traversal.hpp"

namespace mixden::detail {
namespace {

void collect(const Distribution& distribution, std::vector<Tensor>& tensors,
             std::unordered_set<const Node*>& arguments) {
  const Spec& spec = distribution.impl().spec();
  for (const Tensor& argument : spec.arguments) arguments.insert(&argument.node());
  for (const auto& [name, tensor] : spec.parameters) tensors.push_back(tensor);
  for (const Distribution& part : spec.parts) collect(part, tensors, arguments);
}

Distribution rebuild(const Distribution& distribution, std::vector<Tensor>::const_iterator& next) {
  Spec spec = distribution.impl().spec();
  for (auto& [name, tensor] : spec.parameters) tensor = *next++;
  for (Distribution& part : spec.parts) part = rebuild(part, next);
  return make_distribution(std::move(spec));
}

/// Selects one position of the axes `middle`. The batch shape broadcasts to `front` + `middle` + `inner` more axes.
Distribution select_middle(const Distribution& distribution, const Shape& front, const Shape& middle, int inner,
                           int position) {
  const DistributionImpl& impl = distribution.impl();
  if (std::ssize(impl.batch_shape()) <= inner) return distribution;
  Spec spec = impl.spec();
  for (auto& [name, tensor] : spec.parameters) {
    const int kept = inner + impl.parameter_rank(name);
    if (tensor.rank() <= kept) continue;
    const Shape back = take_last(tensor.shape(), kept);
    const Tensor whole = broadcast_to(tensor, join(join(front, middle), back));
    tensor = select(reshape(whole, join(join(front, {-1}), back)), position, static_cast<int>(front.size()));
  }
  for (std::size_t k = 0; k < spec.parts.size(); ++k) {
    spec.parts[k] = select_middle(spec.parts[k], front, middle, inner + impl.part_axes(k), position);
  }
  return make_distribution(std::move(spec));
}

}  // namespace

std::vector<Tensor> all_tensors(const Distribution& distribution) {
  std::vector<Tensor> tensors;
  std::unordered_set<const Node*> arguments;
  collect(distribution, tensors, arguments);
  return tensors;
}

Distribution with_all_tensors(const Distribution& distribution, const std::vector<Tensor>& tensors) {
  auto next = tensors.begin();
  return rebuild(distribution, next);
}

std::vector<Tensor> free_tensors(const Distribution& distribution) {
  std::vector<Tensor> candidates;
  std::unordered_set<const Node*> bound;
  collect(distribution, candidates, bound);
  if (!bound.empty()) {
    for (const Tensor& tensor : sorted(candidates)) {
      const std::vector<Tensor>& inputs = tensor.node().inputs;
      if (std::ranges::none_of(inputs, [&](const Tensor& input) { return bound.contains(&input.node()); })) continue;
      bound.insert(&tensor.node());
      candidates.insert(candidates.end(), inputs.begin(), inputs.end());
    }
  }
  std::vector<Tensor> result;
  for (const Tensor& tensor : candidates) {
    if (!is_literal(tensor) && bound.insert(&tensor.node()).second) result.push_back(tensor);
  }
  return result;
}

Distribution replace(const Distribution& distribution, const std::vector<Tensor>& from, const std::vector<Tensor>& to) {
  const std::vector<Tensor> before = all_tensors(distribution);
  const std::vector<Tensor> after = replace(before, from, to);
  return same_nodes(before, after) ? distribution : with_all_tensors(distribution, after);
}

bool depends_on(const Distribution& distribution, const std::vector<Tensor>& inputs) {
  return !inputs.empty() && std::ranges::any_of(sorted(all_tensors(distribution)), [&](const Tensor& tensor) {
    return std::ranges::any_of(inputs, [&](const Tensor& input) { return &input.node() == &tensor.node(); });
  });
}

Distribution select_batch(const Distribution& distribution, int axes, int position) {
  const Shape& batch = distribution.batch_shape();
  return select_middle(distribution, drop_last(batch, axes), take_last(batch, axes), 0, position);
}

}  // namespace mixden::detail

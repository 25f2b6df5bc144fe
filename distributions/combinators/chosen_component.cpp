#include "distributions/combinators/chosen_component.hpp"

#include <algorithm>

#include "distributions/registry.hpp"

namespace mixden::detail {
namespace {

/// The components' axis lies before the last `inner` batch axes.
Distribution with_choice(const Distribution& distribution, const Tensor& one_hot, int inner) {
  const DistributionImpl& impl = distribution.impl();
  if (std::ssize(impl.batch_shape()) <= inner) return distribution;
  Spec spec = impl.spec();
  for (auto& [name, tensor] : spec.parameters) {
    const int kept = inner + impl.parameter_rank(name);
    if (tensor.rank() > kept)
      tensor = sum(where(insert_axes(cast(one_hot, tensor.dtype()), kept), tensor, 0.0), -1 - kept);
  }
  for (std::size_t k = 0; k < spec.parts.size(); ++k)
    spec.parts[k] = with_choice(spec.parts[k], one_hot, inner + impl.part_axes(k));
  return make_distribution(std::move(spec));
}

}  // namespace

// Other kinds are drawn row by row too, but listing them here would change the draws that saved models give.
bool is_drawn_row_by_row(const Distribution& components) {
  const std::string& kind = components.kind();
  return kind == "truncated_normal" || kind == "bounded" || kind == "tweedie" ||
         std::ranges::any_of(components.parts(), is_drawn_row_by_row);
}

Distribution chosen_component(const Distribution& components, const Tensor& one_hot) {
  return with_choice(components, one_hot, 0);
}

}  // namespace mixden::detail

#pragma once

#include <vector>

#include "distributions/impl.hpp"

// What can be done to any distribution through its Spec.
namespace mixden::detail {

/// Every parameter of the distribution and its parts.
std::vector<Tensor> all_tensors(const Distribution& distribution);
/// The same kinds around other tensors, given in the order of `all_tensors`.
Distribution with_all_tensors(const Distribution& distribution, const std::vector<Tensor>& tensors);

/// What the distribution takes from outside, literals aside: its parameters, and for those that depend on its own
/// arguments, what else they are computed from. With values for these it is concrete.
std::vector<Tensor> free_tensors(const Distribution& distribution);

/// The distribution with each of `from` replaced by its partner in `to`.
Distribution replace(const Distribution& distribution, const std::vector<Tensor>& from, const std::vector<Tensor>& to);

/// Whether any parameter is computed from one of the inputs.
bool depends_on(const Distribution& distribution, const std::vector<Tensor>& inputs);

/// One entry of the last `axes` batch axes, by its position in row-major order.
Distribution select_batch(const Distribution& distribution, int axes, int position);

}  // namespace mixden::detail

#pragma once

#include <vector>

#include "mixden/tensor.hpp"

namespace mixden::detail {

/// The gradient of a shared scalar by each of `sources`, which are parameters or inputs, in reverse mode. The graph
/// must have been simplified. A source that the scalar does not depend on gets an empty tensor.
std::vector<Tensor> gradients(const Tensor& scalar, const std::vector<Tensor>& sources);

}  // namespace mixden::detail

#pragma once

#include <vector>

#include "mixden/tensor.hpp"

namespace mixden::detail {

/// `value` itself, but a loss that depends on it also pays `cost` for each row in training. A layer can regularise
/// itself this way where a Penalty would have to reach all of a large table at every step.
Tensor charge(const Tensor& value, const Tensor& cost);

/// The costs that these outputs bring with them.
std::vector<Tensor> charges_of(const std::vector<Tensor>& outputs);

}  // namespace mixden::detail

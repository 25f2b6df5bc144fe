#pragma once

#include "core/fail.hpp"
#include "mixden/layers.hpp"
#include "mixden/tracker.hpp"

namespace mixden::detail {

/// Throws unless there are `count` inputs; 0 means at least one.
void expect_inputs(const std::vector<Tensor>& inputs, std::size_t count);

/// The tensors that outputs are made of: each tensor, and what each distribution takes from outside.
std::vector<Tensor> tensors_of(const Outputs& outputs);
/// The same outputs around other tensors, given in the order of `tensors_of`.
Outputs with_tensors(const Outputs& outputs, const std::vector<Tensor>& tensors);

/// As `tensors_of` and `with_tensors`, but with every parameter of a distribution, including those that depend on the
/// distribution's own earlier parts.
std::vector<Tensor> all_tensors_of(const Outputs& outputs);
Outputs with_all_tensors_of(const Outputs& outputs, const std::vector<Tensor>& tensors);

/// A shape, or a distribution in words.
std::string describe(const Outputs& outputs);

}  // namespace mixden::detail

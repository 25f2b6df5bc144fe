#pragma once

#include <memory>
#include <string_view>

#include "distributions/law.hpp"
#include "graph/kernel.hpp"

namespace mixden::detail {

/// Φ⁻¹, which is infinite at 0 and 1.
double standard_normal_quantile(double probability);
double standard_normal_quantile(Level level);
Tensor standard_normal_quantile(const LevelOf<Tensor>& level);

/// The kernel behind one of the tail functions in formulas.hpp, or null if there is none of that name.
std::shared_ptr<const Kernel> special_kernel(std::string_view name);

}  // namespace mixden::detail

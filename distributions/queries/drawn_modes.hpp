#pragma once

#include <functional>

#include "distributions/queries/landscape.hpp"

namespace mixden::detail {

/// For a vector of densities that `uses_draws`: the function from a row to its modes, ranked. It climbs from some draws
/// by the gradient, so it can miss a mode that holds little probability. Threads may share it.
std::function<std::vector<Mode>(std::size_t row)> drawn_modes(const Distribution& distribution, int count);

}  // namespace mixden::detail

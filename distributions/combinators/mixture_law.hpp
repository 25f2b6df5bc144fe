#pragma once

#include "distributions/law.hpp"

namespace mixden::detail {

/// There is a law for each component, or one for all. Parameters: the weights, then those of each component in turn.
LawPointer mixture_law(int count, std::vector<LawPointer> components);

}  // namespace mixden::detail

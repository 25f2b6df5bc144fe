#pragma once

#include "distributions/law.hpp"

namespace mixden::detail {

/// Parameters: the weights, then those of each component in turn.
LawPointer mixture_law(int components, LawPointer component);

}  // namespace mixden::detail

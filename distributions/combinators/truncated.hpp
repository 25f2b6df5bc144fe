#pragma once

#include "distributions/impl.hpp"

namespace mixden::detail {

/// What a truncation takes from its base, as far as its structure tells. A hurdle's takes `nothing` from a family of
/// positive values and just the `zero` from one of counts, and then needs none of the base's tails.
enum class Cut { nothing, zero, unknown };
Cut cut_of(const Spec& truncated);

}  // namespace mixden::detail

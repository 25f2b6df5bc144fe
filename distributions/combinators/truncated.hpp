#pragma once

#include "distributions/impl.hpp"

namespace mixden::detail {

/// What a truncation cuts off its base, as far as its Spec tells. A hurdle's truncation cuts `nothing` off a family of
/// positive values, and just the `zero` off a family of counts. Its density then needs none of the base's tails.
enum class Cut { nothing, zero, unknown };
Cut cut_of(const Spec& truncated);

}  // namespace mixden::detail

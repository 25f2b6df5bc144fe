#pragma once

#include <optional>

#include "distributions/combinators/mixture_law.hpp"
#include "distributions/flat/components.hpp"

namespace mixden::detail {

/// The same law as `MixtureLaw(count, laws)`, with the same name and parameters, but quicker. Null unless the mixture
/// is flat.
LawPointer flat_law(int count, const std::vector<LawPointer>& laws);

/// Nothing unless the law, with these parameters, is a flat mixture.
std::optional<Components> flat_components(const Law& law, const double* p);

/// The layout of a flat mixture's parameters; empty for any other law.
std::span<const Run> runs_of(const Law& law);

}  // namespace mixden::detail

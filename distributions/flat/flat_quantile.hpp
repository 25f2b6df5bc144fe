#pragma once

#include "distributions/flat/components.hpp"
#include "distributions/law.hpp"

namespace mixden::detail {

/// The quantile of a flat mixture, without allocating. NaN if a tail underflows or the search does not settle; the
/// caller then falls back on `Law::quantile`.
double flat_quantile(const Components& mixture, Level level);

}  // namespace mixden::detail

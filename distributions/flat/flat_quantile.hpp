#pragma once

#include "distributions/flat/components.hpp"
#include "distributions/law.hpp"

namespace mixden::detail {

/// The quantile of a flat mixture, without allocating. NaN where a tail underflows or the search does not settle, which
/// `Law::quantile` copes with.
double flat_quantile(const Components& mixture, Level level);

}  // namespace mixden::detail

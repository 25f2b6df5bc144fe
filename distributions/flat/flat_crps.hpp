#pragma once

#include "distributions/flat/components.hpp"

namespace mixden::detail {

/// How many masses `flat_crps` would add up; 0 for densities.
double crps_terms(const Components& mixture);

/// The CRPS of a flat mixture at a finite value: a closed form for densities, and a sum for counts. NaN if the
/// densities are of several families, or the counts are too many to add up.
double flat_crps(const Components& mixture, double value);

}  // namespace mixden::detail

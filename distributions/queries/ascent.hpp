#pragma once

#include "distributions/queries/landscape.hpp"

// Local searches for the modes of mixtures of vectors. They find those modes that lie uphill of their starts.
namespace mixden::detail {

/// Climbs a mixture of vectors of independent scalars, one coordinate at a time. `laws[k][i]` is the law of component
/// k's coordinate i. The parameters of each component are its log-weight and then those of its laws.
std::vector<Mode> climb_coordinates(const double* p, const std::vector<std::vector<LawPointer>>& laws, int starts);

/// The highest `count` modes of two independent blocks together.
std::vector<Mode> combine(const std::vector<Mode>& first, const std::vector<Mode>& second, int count);

}  // namespace mixden::detail

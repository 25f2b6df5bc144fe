#pragma once

#include <vector>

#include "mixden/distribution.hpp"

namespace mixden::detail {

/// Two estimates of the probability of a box, for a vector of densities that has no conditionals to be checked through.
struct BoxEstimates {
  /// The box's volume times the density, at uniform points within it.
  std::vector<double> from_density;
  /// The share of the draws within it.
  Estimate from_draws;
};

/// `coordinates[i]` holds the draws of coordinate i. The box is off centre along `off_centre` and the next axis.
BoxEstimates estimate_box(const Distribution& distribution, const std::vector<std::vector<double>>& coordinates,
                          int off_centre, Generator& generator);

}  // namespace mixden::detail

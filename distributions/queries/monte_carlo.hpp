#pragma once

#include "mixden/distribution.hpp"

namespace mixden::detail {

/// Every row uses the same noise, so an estimate is repeatable and does not depend on the other rows.
inline constexpr std::size_t monte_carlo_draws = 16384;

struct SampleMoments {
  Estimate mean;
  Estimate variance;
};

/// For a concrete distribution.
SampleMoments sample_moments(const Distribution& distribution);

}  // namespace mixden::detail

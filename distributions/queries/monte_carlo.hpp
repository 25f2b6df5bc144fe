#pragma once

#include "distributions/queries/answer.hpp"

namespace mixden::detail {

/// Every row uses the same noise, so an estimate is repeatable and does not depend on the other rows.
inline constexpr std::size_t monte_carlo_draws = 16384;

struct SampleMoments {
  Estimate mean;
  Estimate variance;
};

/// The moments of a statistic, which makes its own traced draws. The distribution and arguments must be concrete.
SampleMoments sample_moments(const Distribution& distribution, const std::vector<Tensor>& arguments,
                             std::string_view what, const Query& statistic);

}  // namespace mixden::detail

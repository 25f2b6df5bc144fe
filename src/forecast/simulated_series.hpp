#pragma once

#include "forecast/panel.hpp"

namespace mixden::detail {

/// Series of levels, trends, seasons and noise in random proportions, with the design's seasons and kind of values.
/// Training mixes them in, so that a table too small to teach the network how to forecast need only refine it.
std::vector<Series> simulated_series(const ForecastDesign& design, std::uint64_t seed);

}  // namespace mixden::detail

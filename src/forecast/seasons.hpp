#pragma once

#include "forecast/panel.hpp"

namespace mixden::detail {

/// Sets the design's seasons: by its options, else by the calendar, and else where the values clearly repeat.
void find_seasons(ForecastDesign& design, const std::vector<Series>& all);

}  // namespace mixden::detail

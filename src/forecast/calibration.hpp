#pragma once

#include "forecast/window_draws.hpp"

namespace mixden::detail {

/// The part of each series that a trial fit trains on: all but a horizon or a tenth, whichever is longer, and at least
/// two thirds.
std::vector<Stretch> without_ends(const std::vector<Series>& all, int horizon);

/// Sets the design's widening and dependence from a trial model's forecasts of what followed the stretches. Earlier
/// windows also count towards the dependence, and simulated ones if few were held out.
void calibrate(ForecastDesign& design, const Model& trial, const std::vector<Stretch>& trained,
               const std::vector<Series>& simulated);

}  // namespace mixden::detail

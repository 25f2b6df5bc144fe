#pragma once

#include "forecast/design.hpp"

namespace mixden::detail {

/// Maps what `Window::write` gives to a mixture of normals, in the window's units. Several members make an Ensemble.
Model forecast_network(const ForecastDesign& design, const std::vector<int>& hidden, int members, std::uint64_t seed);

}  // namespace mixden::detail

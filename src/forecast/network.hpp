#pragma once

#include "forecast/design.hpp"

namespace mixden::detail {

/// From a Window's input to a mixture of normals on its axis. With several members it is an Ensemble.
Model forecast_network(const ForecastDesign& design, const std::vector<int>& hidden, int members, std::uint64_t seed);

}  // namespace mixden::detail

#pragma once

#include "forecast/design.hpp"

namespace mixden::detail {

/// A trial fit that calibrates, and then a fit to all values. The model carries its design.
Model fit_forecaster(const ForecasterOptions& given, const Table& table, const EstimatorRun& run);

}  // namespace mixden::detail

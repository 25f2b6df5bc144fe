#pragma once

#include <bit>
#include <cmath>

#include "core/hash.hpp"

namespace mixden::detail {

/// The raw output that gives a scale of 1: softplus(raw_unit_scale) = 1.
inline constexpr double raw_unit_scale = 0.5413248546129181;

/// The quantile at which a component of a vector starts along one coordinate. The first coordinate keeps the
/// components in order, and the others scatter them, since one quantile for all would put them on the diagonal. An only
/// component, whose position is ½, starts in the centre.
inline double position_along(int coordinate, double position) {
  if (coordinate == 0 || position == 0.5) return position;
  return std::lerp(0.05, 0.95, unit_interval(mix(std::bit_cast<std::uint64_t>(position), coordinate)));
}

}  // namespace mixden::detail

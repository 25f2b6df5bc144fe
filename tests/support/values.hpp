#pragma once

#include <cmath>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden::test {

inline constexpr double inf = INFINITY;

/// One number for each row.
inline Tensor column(const std::vector<double>& values) { return Tensor::per_row(values, {}); }

/// The mean and the variance.
inline std::vector<double> moments(const Distribution& scalar) {
  return {scalar.mean().item(), scalar.variance().item()};
}

}  // namespace mixden::test

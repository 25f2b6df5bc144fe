#pragma once

#include <vector>

#include "distributions/law.hpp"

// The modes and the highest-density regions of a scalar law.
namespace mixden::detail {

struct Mode {
  std::vector<double> value;
  double log_prob;
  /// How many coordinates lie on a point mass.
  int masses = 0;
};

/// Sorts the modes, the highest first. Point masses rank above peaks of a density.
void rank(std::vector<Mode>& modes);

/// All local maxima, ranked.
std::vector<Mode> modes_of(const Law& law, const double* p);

std::vector<Interval> highest_density_region_of(const Law& law, const double* p, double mass);

/// The probability of all values whose density, or mass, is greater than that at `x`.
double probability_of_denser(const Law& law, const double* p, double x);

}  // namespace mixden::detail

#pragma once

#include <vector>

#include "distributions/law.hpp"

// The peaks and the high ground of a scalar law.
namespace mixden::detail {

struct Mode {
  std::vector<double> value;
  double log_prob;
  /// How many coordinates lie on a point mass.
  int masses = 0;
};

/// Puts the highest first.
void rank(std::vector<Mode>& modes);

/// All local maxima, ranked.
std::vector<Mode> modes_of(const Law& law, const double* p);

std::vector<Interval> highest_density_region_of(const Law& law, const double* p, double mass);

/// The mass of the smallest such region that reaches `x`, not counting point masses as high as its own.
double probability_of_denser(const Law& law, const double* p, double x);

}  // namespace mixden::detail

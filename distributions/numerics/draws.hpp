#pragma once

#include "mixden/random.hpp"

// Exact samplers. Those of the standard library differ from one implementation to the next.
namespace mixden::detail {

double draw_gamma(double concentration, Generator& generator);
double draw_poisson(double rate, Generator& generator);
double draw_binomial(double trials, double probability, Generator& generator);
/// An angle from −π to π, for a location of 0.
double draw_von_mises(double concentration, Generator& generator);

}  // namespace mixden::detail

#pragma once

#include <functional>
#include <vector>

#include "distributions/law.hpp"

// Queries of a law by quadrature and sums. They aim at a relative error of 1e-10, and throw NumericError if the
// estimate of the error stays above 1e-5.
namespace mixden::detail {

/// The mean of `function`, which is told whether its argument is a point mass. `kinks` are where it is not smooth.
/// An absolute error below `negligible` is accepted, however small the mean is.
double expectation(const Law& law, const double* p, const std::function<double(double, Law::Part)>& function,
                   const std::vector<double>& kinks = {}, double negligible = 0);

double mean_of(const Law& law, const double* p);
double variance_of(const Law& law, const double* p);
double entropy_of(const Law& law, const double* p);
double crps_of(const Law& law, const double* p, double value);
double divergence_of(const Law& law, const double* p, const Law& other, const double* q);

}  // namespace mixden::detail

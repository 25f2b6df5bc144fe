#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "mixden/distribution.hpp"

// Tests of fit against a distribution that is fully specified, not fitted to the same samples.
namespace mixden::testing {

struct TestResult {
  double statistic;
  /// The chance of a statistic at least this large, if the samples do follow the distribution.
  double p_value;
};

using Cdf = std::function<double(double)>;

/// Two-sided, for a continuous cdf. The p-value is exact if it is below 0.01 or there are at most 2000 samples, and
/// otherwise good to 1e-4.
TestResult kolmogorov_smirnov(const std::vector<double>& samples, const Cdf& cdf);
/// Whether two samples follow the same distribution. The p-value is exact up to 10⁸ pairs; ties make it too large.
TestResult kolmogorov_smirnov(const std::vector<double>& first, const std::vector<double>& second);

/// For a continuous cdf. It weighs the tails more than Kolmogorov–Smirnov does.
TestResult anderson_darling(const std::vector<double>& samples, const Cdf& cdf);

/// Pearson's test of counts in classes. The p-value is asymptotic, so each class should expect several counts.
TestResult chi_square(const std::vector<double>& counts, const std::vector<double>& probabilities);

/// The Kolmogorov–Smirnov statistic with the Dvoretzky–Kiefer–Wolfowitz bound for a p-value, which holds for any
/// number of samples and for a cdf with jumps.
TestResult dkw(const std::vector<double>& samples, const Cdf& cdf);
/// The distance between the empirical and the true cdf that is exceeded with a chance of at most `rate`.
double dkw_bound(std::size_t samples, double rate);

/// Numbers that are uniform if the samples follow the scalar distribution, which is shared or has a row for each.
/// A sample on a point mass gets a random place within the cdf's jump, so that continuous tests apply.
std::vector<double> uniform_scores(const std::vector<double>& samples, const Distribution& distribution,
                                   Generator& generator);
inline double uniform_cdf(double x) { return x < 0 ? 0 : x > 1 ? 1 : x; }

}  // namespace mixden::testing

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "mixden/testing/statistics.hpp"

namespace mixden::testing {

/// The default `rate` of every check: the chance that it rejects samples which are right.
inline constexpr double default_false_failure_rate = 1e-6;

/// What a check found, in words.
struct Report {
  std::vector<std::string> failures{};
  /// What could not be checked, and why.
  std::vector<std::string> skipped{};

  bool passed() const { return failures.empty(); }
};

std::string to_string(const Report& report);

/// Kolmogorov–Smirnov tests against a continuous cdf, a scalar distribution or other samples. A failure says where the
/// samples stray, and by how much.
Report check_samples(const std::vector<double>& samples, const Cdf& cdf, double rate = default_false_failure_rate);
Report check_samples(const std::vector<double>& samples, const Distribution& distribution,
                     double rate = default_false_failure_rate);
Report check_samples(const std::vector<double>& samples, const std::vector<double>& others,
                     double rate = default_false_failure_rate);
/// A chi-square test of the counts in classes against the classes' probabilities.
Report check_counts(const std::vector<double>& counts, const std::vector<double>& probabilities,
                    double rate = default_false_failure_rate);

/// Whether the rows of two tables follow the same distribution. Half of the rate goes to the coordinates, and half to a
/// nearest-neighbour classifier, which learns from some rows and is tested on the rest. Each table needs 20 rows.
Report check_vectors(const Rows& samples, const Rows& others, double rate = default_false_failure_rate);
/// Whether each observed row follows its own prediction, as a simulator's parameters follow a right posterior. Half of
/// the rate goes to the ranks of the coordinates among draws, and half to those of the density: the expected coverage.
Report check_calibration(const Rows& observed, const Distribution& prediction,
                         double rate = default_false_failure_rate);

/// Compares the gradient of the sum of a function's result with central differences, in float64, for each element
/// of each shared argument. Data with rows must come in as arguments too. Noise is held fixed, so the gradient of a
/// draw can be checked. An element where the function has a jump or a kink is reported as skipped.
Report check_gradient(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                      const std::vector<Tensor>& arguments, double tolerance = 1e-5);

struct ConformanceOptions {
  /// The default number is enough to notice that a normal sampler's scale is 3% off.
  std::size_t draws = 100'000;
  std::uint64_t seed = 0;
  /// The chance that the suite as a whole rejects a distribution that is right.
  double false_failure_rate = default_false_failure_rate;
  /// Draws to check in place of the distribution's own: `count` flattened values, one after another.
  std::function<std::vector<double>(Generator& generator, std::size_t count)> sampler{};
};

/// Puts one concrete distribution, with no batch shape, through the suite: it integrates to 1 and to its cdf, the cdf
/// and the quantiles invert each other, draws fit the cdf, moments and entropy fit the draws, gradients fit
/// differences, and it survives a save. A vector is checked through each coordinate, given those before it, or else
/// by the probabilities of boxes. A scalar family without a cdf needs a sampler, whose draws are compared with the
/// integral of its density. If the draws cannot be compared with anything, that is a failure.
Report check_conformance(const Distribution& distribution, const ConformanceOptions& options = {});

}  // namespace mixden::testing

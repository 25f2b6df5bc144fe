#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "core/json.hpp"
#include "mixden/random.hpp"

// How the steps of one forecast depend on each other: a normal copula, whose correlation is a weighted sum of a few
// kernels. Only the weights are learnt, so a few windows suffice and a long horizon needs no matrix.
namespace mixden::detail {

/// Φ, which turns a normal score into a probability.
inline double normal_cdf(double score) { return std::erfc(-score / std::numbers::sqrt2) / 2; }

/// Φ⁻¹ of a forecast's cdf at the observed value. A count covers a range of scores, and so has a variance.
struct NormalScore {
  /// NaN if the value is missing.
  double mean;
  double variance;
};

struct ScoredWindow {
  /// As `Window::persistence`.
  double persistence;
  /// A window that overlaps others counts for less than 1.
  double weight;
  std::vector<NormalScore> scores;
};

class Dependence {
 public:
  static constexpr int kernels = 10;

  /// The windows have a score for each of the `steps`, which count from 0.
  static Dependence learn(std::vector<ScoredWindow> windows, const std::vector<int>& steps, int season);

  /// Fills a path with standard normal numbers, correlated as in windows of this persistence.
  void draw(double persistence, int season, Generator& random, std::span<double> path) const;

  Json to_json() const;
  static Dependence from_json(const Json& json);

 private:
  /// Smooth series and noisy ones differ, so windows are grouped by their persistence.
  struct Group {
    double least_persistence;
    /// The variance of each kernel. Independent noise makes up the rest to 1.
    std::array<double, kernels> weights;
  };

  std::vector<Group> groups_;
};

}  // namespace mixden::detail

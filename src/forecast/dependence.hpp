#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/json.hpp"
#include "mixden/random.hpp"

// How the steps of one forecast hang together: a normal copula, whose correlation is a sum of a few kernels. The
// weights of those are all that is learnt, so a few windows suffice and a long horizon costs no matrix.
namespace mixden::detail {

/// An observed value on the normal scale of its forecast. A count covers a range of that scale.
struct NormalScore {
  /// NaN if the value is missing.
  double mean;
  double variance;
};

struct ScoredWindow {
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

  /// Fills a path with standard normal numbers.
  void draw(double persistence, int season, Generator& random, std::span<double> path) const;

  Json to_json() const;
  static Dependence from_json(const Json& json);

 private:
  /// Smooth series and noisy ones differ, so windows are grouped by their persistence.
  struct Group {
    double least_persistence;
    /// What they leave of 1 is independent noise.
    std::array<double, kernels> weights;
  };

  std::vector<Group> groups_;
};

}  // namespace mixden::detail

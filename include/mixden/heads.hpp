#pragma once

#include <functional>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden {

/// A recipe that turns unconstrained network outputs into a distribution.
///
///     md::DistributionLayer(md::heads::mixture(5, md::heads::normal()))
struct Head {
  /// How many outputs it takes.
  int width = 0;
  /// The outputs lie along the last axis; the other axes become the batch shape.
  std::function<Distribution(const Tensor& outputs)> build{};
  /// The outputs to start training from, for a component that should lie at the given quantile of a standardised
  /// target. Components that start apart do not collapse into one. If empty, they start at 0.
  std::function<std::vector<double>(double position)> start{};
};

namespace heads {

/// Scales are softplus(output) plus this, so that a density cannot become infinite.
inline constexpr double default_scale_floor = 1e-6;

/// Outputs: the location, the raw scale.
Head normal(double scale_floor = default_scale_floor);
/// Outputs: the logits.
Head categorical(int classes);
/// A full covariance. Outputs: the locations, the lower factor's raw diagonal, the rest of it row by row.
Head multivariate_normal(int dimensions, double scale_floor = default_scale_floor);
/// A vector of independent values. Outputs: those of each copy in turn.
Head independent(int copies, const Head& each);
/// Outputs: the logits, then those of each component in turn.
Head mixture(int components, const Head& component);

}  // namespace heads
}  // namespace mixden

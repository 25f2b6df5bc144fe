#pragma once

#include <string>
#include <vector>

#include "mixden/layers.hpp"

// Last layers for several targets that depend on each other in any way. They take a vector of features, as a
// DistributionLayer does, and hold small networks of their own that also read targets. `log_prob` and draws are exact;
// docs/distributions.md says which queries are answered from draws. An option outside its range is an ArgumentError.
namespace mixden {

struct AutoregressiveOptions {
  /// The widths of the hidden layers. Each target after the first has one such network.
  std::vector<int> hidden{32, 32};
  /// The targets' means and deviations. Each target is standardised as far as its head's `scaling` allows, and the
  /// networks read the earlier targets standardised. If empty, they come from the bounds, as in `heads::bounded`; an
  /// unbounded target should then be of order 1.
  Scaling target{};
  /// Empty, or an interval for each target, in its own units. Either end may be infinite.
  std::vector<Interval> bounds{};
  std::string name{};
};

/// Each target follows its own scalar head, given the features and the targets before it.
///
///     md::Autoregressive({md::heads::poisson(3), md::heads::mixture(5, md::heads::gamma())})(features)
class Autoregressive final : public Layer {
 public:
  explicit Autoregressive(const std::vector<Head>& heads, AutoregressiveOptions options = {});

  Distribution operator()(const Tensor& features) const { return Layer::operator()(features).distribution(); }
};

struct SplineFlowOptions {
  /// The number of coupling steps. Each transforms about half of the targets, given the others.
  int steps = 4;
  /// The number of bins in each spline.
  int bins = 8;
  /// The widths of the hidden layers of each step's network.
  std::vector<int> hidden{32, 32};
  /// The targets' means and deviations. If empty, they come from the bounds, as in `heads::bounded`.
  Scaling target{};
  /// Empty, or an interval for each target, in its own units. Either end may be infinite.
  std::vector<Interval> bounds{};
  /// If set, a scalar (a buffer, for example) that multiplies the scales of the normals that the flow starts from.
  Tensor widening{};
  std::string name{};
};

/// A conditional normalising flow of rational-quadratic splines (Durkan and others, 2019), for two or more continuous
/// targets. For one target, use `heads::spline`.
///
///     md::SplineFlow(2, {.target = md::Scaling::of(y)})(features)
class SplineFlow final : public Layer {
 public:
  explicit SplineFlow(int targets, const SplineFlowOptions& options = {});

  Distribution operator()(const Tensor& features) const { return Layer::operator()(features).distribution(); }
};

}  // namespace mixden

#pragma once

#include "mixden/layers.hpp"

namespace mixden::detail {

/// The bounds and the units of some targets.
class TargetBox {
 public:
  /// `bounds` and `target` may be empty. Throws ShapeError or ArgumentError unless they suit the number of targets.
  TargetBox(int targets, std::vector<Interval> bounds, Scaling target);

  const std::vector<Interval>& bounds() const { return bounds_; }
  /// The targets' means and deviations. Without a Scaling they are those of a uniform between two bounds; a mean one
  /// unit inside a single bound, with deviation 1; or else 0 and 1.
  const Scaling& units() const { return units_; }

  /// A head's distribution of the targets from `first` on, in their own units and within their bounds.
  Distribution place(const Distribution& standard, TargetScaling allowed, int first = 0) const;
  /// Standardises values of these targets, on the last axis, and bounds them softly, as inputs for a network.
  Tensor standardised(const Tensor& values, const std::vector<int>& targets) const;

 private:
  std::vector<Interval> bounds_;
  Scaling units_;
};

}  // namespace mixden::detail

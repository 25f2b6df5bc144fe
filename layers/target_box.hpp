#pragma once

#include "mixden/layers.hpp"

namespace mixden::detail {

/// The bounds and the units of some targets.
class TargetBox {
 public:
  /// Either of the last two may be empty. Throws ShapeError or ArgumentError unless they suit so many targets.
  TargetBox(int targets, std::vector<Interval> bounds, Scaling target);

  const std::vector<Interval>& bounds() const { return bounds_; }
  /// Without a Scaling, those of a uniform between two bounds; a unit inside an only bound; or else 0 and 1.
  const Scaling& units() const { return units_; }

  /// A head's distribution of the targets from `first` on, in their own units and within their bounds.
  Distribution place(const Distribution& standard, TargetScaling allowed, int first = 0) const;
  /// Values of these targets, on the last axis, as a network should read them.
  Tensor standardised(const Tensor& values, const std::vector<int>& targets) const;

 private:
  std::vector<Interval> bounds_;
  Scaling units_;
};

}  // namespace mixden::detail

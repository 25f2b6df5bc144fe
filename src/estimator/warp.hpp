#pragma once

#include "estimator/value_sketch.hpp"

namespace mixden::detail {

/// How a feature's values come to be about 0 ± 1.
struct Warp {
  explicit Warp(const ValueProfile& profile);

  /// The straight form is (x − centre) / unit.
  double centre = 0;
  double unit = 1;
  /// A skewed or heavy-tailed feature has a bent one too: (asinh((x − origin) / knee) − shift) / spread. That is
  /// straight within a knee of the origin, and a logarithm beyond.
  bool is_bent = false;
  double origin = 0;
  double knee = 1;
  double shift = 0;
  double spread = 1;

  /// The bent form if there is one, and else the straight one.
  double operator()(double x) const;
};

}  // namespace mixden::detail

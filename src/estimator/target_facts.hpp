#pragma once

#include <cmath>
#include <vector>

#include "mixden/estimator.hpp"

namespace mixden::detail {

struct Encoder;

/// What a head needs to know of all of a table's targets, and a sample of its rows might not show.
struct TargetFacts {
  struct Target {
    /// 0 for numbers.
    int classes = 0;
    double least = INFINITY;
    double most = -INFINITY;
    bool is_whole = true;
  };

  TargetFacts() = default;
  explicit TargetFacts(const Encoder& encoder);
  /// `y` has the targets, or their lower bounds and then the upper ones.
  void add(const Rows& y);

  std::vector<Target> targets;
  bool has_missing = false;
};

}  // namespace mixden::detail

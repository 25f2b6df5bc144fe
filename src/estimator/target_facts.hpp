#pragma once

#include <cmath>
#include <vector>

#include "estimator/value_sketch.hpp"
#include "mixden/estimator.hpp"

namespace mixden::detail {

struct Encoder;

/// What the choice of a family, and its head, need to know of a table's targets.
struct TargetFacts {
  struct Target {
    /// 0 for numbers.
    int classes = 0;
    /// Of every row that the model must be able to score.
    double least = INFINITY;
    double most = -INFINITY;
    bool is_whole = true;
    /// Of the rows that train or validate. A bound stands in for a censored value.
    ValueProfile profile{};

    /// Values that so many rows share that they are point masses, in ascending order.
    std::vector<double> masses() const;
    /// The sampled values that are not among these.
    std::vector<double> values_but(const std::vector<double>& masses) const;
    /// Whether none is negative, and they crowd towards 0, so that a family on the whole line would cross it.
    bool is_amount() const;
    /// Whether they are whole, not negative, and so small that the steps between them matter.
    bool is_count() const;
  };

  TargetFacts() = default;
  explicit TargetFacts(const Encoder& encoder);
  /// `y` has the targets, or their lower bounds and then the upper ones.
  void add(const Rows& y);

  std::vector<Target> targets;
  bool has_missing = false;
};

}  // namespace mixden::detail

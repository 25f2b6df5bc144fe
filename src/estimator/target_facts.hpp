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
    /// The number of classes; 0 for a target of numbers.
    int classes = 0;
    /// The range of the values in every row that the model must be able to score, and whether all are whole.
    double least = INFINITY;
    double most = -INFINITY;
    bool is_whole = true;
    /// The values in the rows that train or validate. A bound stands in for a censored value.
    ValueProfile profile{};

    /// Values that so many rows share that they are point masses, in ascending order.
    std::vector<double> masses() const;
    /// The sampled values without `masses`, which ascend.
    std::vector<double> values_but(const std::vector<double>& masses) const;
    /// Whether no value is negative and the values crowd towards 0, so that a family on the whole line would cross 0.
    bool is_amount() const;
    /// Whether the values are whole, not negative, and so small that the steps between them matter.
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

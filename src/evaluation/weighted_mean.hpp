#pragma once

#include <cmath>
#include <cstddef>

namespace mixden::detail {

/// A weighted mean of independent values, with its standard error.
class WeightedMean {
 public:
  void add(double value, double weight) { add(value, 1, weight, weight * weight); }

  /// Adds `value` once for each value that `others` has, with that one's weight.
  void add_in_place_of(const WeightedMean& others, double value) {
    if (others.count_ > 0) add(value, others.count_, others.weight_, others.squared_weight_);
  }

  std::size_t count() const { return count_; }
  double mean() const { return total_ / weight_; }

  double error() const {
    const double effective = weight_ * weight_ / squared_weight_;
    if (!(effective > 1 && std::isfinite(total_))) return INFINITY;
    const double squares = squares_ + squared_weight_ * std::pow(centre_ - mean(), 2);
    return std::sqrt(squares * effective / (effective - 1)) / weight_;
  }

 private:
  void add(double value, std::size_t count, double weight, double squared_weight) {
    count_ += count;
    weight_ += weight;
    total_ += weight * value;
    // Welford's update, as a sum of squares would cancel. The error needs the spread under the squared weights.
    const double step = value - centre_;
    squared_weight_ += squared_weight;
    centre_ += step * squared_weight / squared_weight_;
    squares_ += squared_weight * step * (value - centre_);
  }

  std::size_t count_ = 0;
  double weight_ = 0;
  double total_ = 0;
  double squared_weight_ = 0;
  double centre_ = 0;
  double squares_ = 0;
};

}  // namespace mixden::detail

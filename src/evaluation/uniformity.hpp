#pragma once

#include <vector>

#include "mixden/evaluation.hpp"

namespace mixden::detail {

/// Tests any number of values in [0, 1] for uniformity, in fixed memory.
class Uniformity {
 public:
  void add(double value, double weight = 1);
  Pit result() const;

 private:
  /// The empirical cdf is known exactly at the least and the greatest value of each bin, so the Kolmogorov–Smirnov
  /// distance is exact while no bin holds more than two values, and is never off by more than a bin holds.
  struct Bin {
    double weight = 0;
    double least = 2;
    double weight_of_least = 0;
    double greatest = -1;
    double weight_of_greatest = 0;
  };

  std::vector<Bin> bins_ = std::vector<Bin>(10'000);
  std::size_t count_ = 0;
  double total_ = 0;
  double squared_weights_ = 0;
};

}  // namespace mixden::detail

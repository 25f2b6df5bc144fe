#pragma once

#include <optional>
#include <vector>

#include "mixden/evaluation.hpp"

namespace mixden::detail {

/// Observed values in the order of what was predicted for them, in bounded memory. Past `capacity` rows, neighbours in
/// that order are pooled.
class RankedSums {
 public:
  explicit RankedSums(std::size_t capacity = 16'384) : capacity_(capacity) {}

  /// `variance` is that of the observed value about the predicted one, or an estimate of it.
  void add(double predicted, double observed, double weight, double variance);

  /// Rows with one prediction stay together, so there may be fewer than ten.
  std::vector<Tenth> tenths() const;
  /// For values of 0 and 1: the chance that a 1 has a higher prediction than a 0, with ties counting half. Absent
  /// unless both occur.
  std::optional<double> auc() const;

 private:
  struct Pool {
    double predicted = 0;
    double weight = 0;
    /// The weighted sum of the observed values, and the sum of the variances times the squared weights.
    double observed = 0;
    double variance = 0;

    void add(const Pool& other);
  };

  /// One pool for each distinct prediction, in ascending order.
  std::vector<Pool> ranked() const;
  /// At most `count` pools of about equal weight.
  std::vector<Pool> pooled(std::size_t count) const;

  std::size_t capacity_;
  std::vector<Pool> pools_;
  double weight_ = 0;
};

}  // namespace mixden::detail

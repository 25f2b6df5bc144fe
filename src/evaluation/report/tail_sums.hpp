#pragma once

#include <array>

#include "evaluation/marginal.hpp"
#include "evaluation/report/tables.hpp"

namespace mixden::detail {

/// How many values lie beyond their rows' far quantiles, and by how much, against what was predicted.
class TailSums {
 public:
  void add(const Marginal& marginal, const Rows& y, int target, const std::vector<double>& weights);
  /// Empty if no value was expected or seen in any tail.
  TextTable table() const;

 private:
  static constexpr std::array levels{0.001, 0.01, 0.9, 0.99, 0.999};

  /// Weighted sums over the rows. The variance is summed with the squared weights.
  struct Sums {
    double expected = 0;
    double variance = 0;
    double observed = 0;
    double expected_excess = 0;
    double observed_excess = 0;
  };

  std::array<Sums, levels.size()> sums_{};
  /// Without a closed form, the expected excess takes too long for every row.
  bool has_excess_ = false;
};

}  // namespace mixden::detail

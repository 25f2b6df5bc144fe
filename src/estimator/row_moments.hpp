#pragma once

#include <vector>

#include "core/moments.hpp"
#include "mixden/layers.hpp"

namespace mixden::detail {

struct Examples;

/// The means and deviations of the inputs and targets of rows as they pass.
class RowMoments {
 public:
  /// A row of weight 0 does not count.
  void add(const Examples& examples, std::size_t row);

  /// A column that is constant, or has no values, gets a deviation of 1.
  Scaling inputs() const { return scaling_of(inputs_); }
  Scaling targets() const { return scaling_of(targets_); }

 private:
  static Scaling scaling_of(const std::vector<Moments>& columns);

  std::vector<Moments> inputs_;
  std::vector<Moments> targets_;
};

}  // namespace mixden::detail

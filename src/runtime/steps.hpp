#pragma once

#include <span>
#include <vector>

#include "graph/operations/input.hpp"
#include "runtime/executor.hpp"

namespace mixden::detail {

/// How the rows of some tables divide into steps. Without sequences, each row is one step. The inputs and the feeds
/// must outlive this view of them.
class Steps {
 public:
  Steps() = default;
  /// The feeds' widths must have been checked.
  Steps(std::span<const Tensor> inputs, std::span<const Feed> feeds);

  /// The number of steps in each row, padding included.
  int count() const { return count_; }
  /// Whether any input holds nothing but its padding value at that step.
  bool is_padding(std::size_t row, int step) const;
  /// For each row of the batch, how many steps that are not padding come before it; and then the total.
  std::vector<std::size_t> starts(const Batch& batch) const;

  static int first_column(const Node& input, int step) {
    return input_options(input).is_sequence ? step * input.size : 0;
  }

 private:
  std::span<const Tensor> inputs_;
  std::span<const Feed> feeds_;
  int count_ = 1;
};

/// As `check_values`, for each feed of `inputs`. Steps that are padding may hold anything.
void check_feeds(std::span<const Tensor> inputs, std::span<const Feed> feeds);

}  // namespace mixden::detail

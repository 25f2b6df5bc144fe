#pragma once

#include <array>
#include <deque>
#include <span>

#include "core/buffer.hpp"
#include "mixden/cluster.hpp"
#include "training/gradient_program.hpp"

namespace mixden::detail {

/// Adds up the ranks' gradients, with one message for each element type.
class GradientSum {
 public:
  /// `own` is this rank's gradients. `extras` is how many further numbers are summed in the same message.
  GradientSum(GradientProgram::Items own, std::size_t extras);

  const GradientProgram::Items& own() const { return own_; }
  /// The same parameters, with the sums for their gradients.
  const GradientProgram::Items& items() const { return items_; }

  void add_up(Cluster& cluster, std::span<double> extras);

 private:
  Buffer& message(DType dtype) { return messages_[dtype == float32 ? 0 : 1]; }

  GradientProgram::Items own_;
  GradientProgram::Items items_;
  std::array<Buffer, 2> messages_;
  std::vector<void*> places_;
  /// For the items that are sparse: the rows that any rank reached.
  std::deque<SparseRows> sparse_;
  DType extras_type_ = float32;
};

/// Throws ArgumentError unless the module's parameters, and the text, are the same on every rank.
void expect_same_start(Cluster& cluster, const Module& module, const std::string& settings);

}  // namespace mixden::detail

#pragma once

#include <span>

#include "runtime/program.hpp"

namespace mixden::detail {

/// Runs a graph over deferred rows many times for a single row: once for each draw, or for each of many points. A row's
/// results do not depend on the other rows. Any number of threads may call it at once.
class RowProgram {
 public:
  /// `point` is empty, or an input that the outputs depend on besides the rows and noise.
  explicit RowProgram(const std::vector<Tensor>& outputs, const Tensor& point = {});

  /// For each output, its `count` values one after another. `points` holds as many values of the input.
  std::vector<std::vector<double>> operator()(std::size_t row, std::size_t count, std::uint64_t noise_key,
                                              std::span<const double> points = {}) const;

 private:
  /// The deferred rows, and then the point if there is one.
  std::vector<Tensor> inputs_;
  Program program_;
};

}  // namespace mixden::detail

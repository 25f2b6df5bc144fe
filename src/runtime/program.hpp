#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "mixden/execution.hpp"
#include "runtime/executor.hpp"

namespace mixden::detail {

/// A graph compiled for inference, from tables to concrete tensors. Any number of threads may call it at once.
class Program {
 public:
  Program(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs, Execution execution);

  /// Gives each output in a new tensor, and ignores `batch.results`.
  std::vector<Tensor> operator()(Batch batch) const;

 private:
  std::vector<Tensor> outputs_;
  std::unique_ptr<Executor> prototype_;
  mutable std::mutex mutex_;
  /// Clones of the prototype that no call is using.
  mutable std::vector<std::unique_ptr<Executor>> idle_;
};

/// How `compute` repeats its rows and seeds their noise.
struct Draws {
  /// How many rows of output each row of input gives.
  std::size_t count = 1;
  std::uint64_t noise_key = 0;
  /// Gives every row of input the same noise, so that its result does not depend on its position.
  bool common = false;
  /// Per-row tensors whose tables set the number of rows, even if no output depends on them.
  std::vector<Tensor> tables{};
};

/// Computes tensors whose per-row leaves are deferred rows or noise. Without deferred rows there is one row.
std::vector<Tensor> compute(const std::vector<Tensor>& outputs, const Draws& draws = {}, Execution execution = {});

/// Throws NumericError, with the row, if a concrete tensor holds NaN.
void check_no_nan(const Tensor& tensor, std::string_view what);

}  // namespace mixden::detail

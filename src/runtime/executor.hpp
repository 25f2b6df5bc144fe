#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "mixden/rows.hpp"
#include "mixden/tensor.hpp"

namespace mixden::detail {

class SparseRows;
class Threads;

/// A table for one input.
struct Feed {
  /// The values that the table may hold. `numbers` are all but NaN, so they include the infinities.
  enum class Accept { finite, finite_or_nan, numbers, anything };
  Rows table;
  /// What errors call the table.
  std::string_view name = "the input";
  Accept accept = Accept::finite;
};

/// Throws DataError, with the row and column, if the value there is not accepted once it has the type `dtype`.
void check_value(const Feed& feed, std::size_t row, int column, DType dtype);

/// As `check_value`, for the whole table.
void check_values(const Feed& feed, DType dtype);

/// The rows to compute.
struct Batch {
  std::span<const Feed> feeds;
  std::size_t rows = 0;
  /// The row of the feeds for each row of the batch. Null means their own order.
  const std::size_t* order = nullptr;
  /// Noise depends on this key, the row's position in the batch and the operation alone.
  std::uint64_t noise_key = 0;
  /// For each per-row output, where its rows go. A null one is not stored.
  std::span<void* const> results{};
  /// If not 0, rows this far apart get the same noise.
  std::size_t noise_period = 0;
  /// If these rows are part of a larger batch, each row's position there, which then decides its noise.
  const std::size_t* positions = nullptr;
  /// The number by which an error about the loss names each row. Null means its row of the feeds.
  const std::size_t* numbers = nullptr;
};

/// Computes the outputs of one graph, batch after batch. It reads parameters afresh at each run, and serves one
/// caller at a time.
class Executor {
 public:
  struct Options {
    int threads = 0;
    /// Treats subnormal numbers as zero on x86, where they are slow. Training produces many.
    bool flush_subnormals = false;
  };

  /// `inputs` are the per-row leaves, in the order of the feeds. The graph must have been simplified.
  static std::unique_ptr<Executor> create(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                                          Options options);

  virtual ~Executor() = default;

  /// Another executor of the same graph, for another caller.
  virtual std::unique_ptr<Executor> clone() const = 0;

  virtual void run(const Batch& batch) = 0;

  /// How many rows each per-row output gets: one for each row or, with sequences, for each step that is not padding.
  virtual std::size_t result_rows(const Batch& batch) const = 0;

  /// The executor's threads, for work on data that a run has left in their caches, such as an optimizer's step.
  virtual Threads& threads() = 0;

  /// Allocates now what the first batch of one row would otherwise allocate.
  virtual void prepare_single_row() = 0;

  /// The values of a shared output after a run, padded as a Buffer is.
  virtual const void* shared_output(std::size_t index) const = 0;
  /// The rows that the last run reached, if the output is a sparse sum such as an embedding's gradient. Otherwise null.
  virtual const SparseRows* sparse_output(std::size_t index) const = 0;
};

}  // namespace mixden::detail

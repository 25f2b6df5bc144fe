#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mixden/callback.hpp"
#include "mixden/losses.hpp"
#include "mixden/notice.hpp"

namespace mixden {

class Cluster;

/// Tables with the same rows.
struct RowBlock {
  Feeds x{};
  Feeds y{};
  Rows sample_weights{};
};

/// Rows that arrive in blocks, so that they need not fit in memory. `fit` reads them once, from start to end.
class RowSource {
 public:
  virtual ~RowSource() = default;

  /// The next block, or nothing at the end. Its tables must stay valid until the next call, and have the widths and
  /// types of the first block's.
  virtual std::optional<RowBlock> next() = 0;
};

struct FitOptions {
  /// How many more epochs to train. When resuming, how many the run has in all.
  int epochs = 100;
  int batch_size = 32;
  /// The share of the rows that is held out for validation. The rows are drawn at random, from `seed`.
  double validation_split = 0;
  /// Holds out the last rows instead of random ones, as suits a time series.
  bool validate_on_tail = false;
  /// Tables to validate on, in place of a `validation_split`.
  std::optional<RowBlock> validation{};
  /// A weight for each row. Only the ratios matter: the loss is the weighted mean.
  Rows sample_weights{};
  /// By default the negative log-likelihood.
  Loss loss{};
  /// `fit` trains a copy, which `optimizer_of` returns. By default the model's last optimizer carries on, or else Adam
  /// starts. When resuming, the optimizer must be of the saved kind, and takes over the saved state.
  std::optional<Optimizer> optimizer{};
  /// If not 0, the decay of a moving average of the weights, such as 0.99. From an epoch's end to the next step the
  /// model holds the average, so that is what validation, callbacks and the caller see.
  double weight_averaging = 0;
  /// Called in the order of the list.
  std::vector<AnyCallback> callbacks{};
  /// If not set, rows keep their order, and `validation_split` holds out the last rows.
  bool shuffle = true;
  /// Seeds the order of rows, the validation split, dropout and samples. The initial weights come from
  /// `ModelOptions::seed`.
  std::uint64_t seed = 0;
  /// Goes on with the run that the model was saved in, to the same bits as if it had never stopped. The data, model,
  /// loss and callbacks must be that run's. A model that has not trained starts afresh. A later release of mixden
  /// resumes the run too, though not to the same bits.
  bool resume = false;
  /// Whether to report progress. By default, only on a terminal or to `notify`.
  std::optional<bool> progress{};
  Execution execution{};
  /// For a RowSource: how many bytes of rows are held in memory and shuffled together.
  std::size_t shuffle_bytes = std::size_t{32} << 20U;
  /// Trains with these ranks. Each gives its share of the rows, also of the validation tables, and the run is that of
  /// one process on all shares in the order of the ranks. `batch_size` counts the rows of all ranks.
  Cluster* cluster = nullptr;
  /// Receives the progress notices, in place of standard error.
  Notify notify{};
};

/// Trains a model. `x` has a table for each input, and `y` one for each loss that takes a target.
///
/// The optimizer, the history and the position in the data stay with the model and are saved with it. If the loss or a
/// gradient is not finite, `fit` throws NumericError and the model keeps the weights from before that step.
///
/// Before any step, `fit` throws ArgumentError for a wrong option or a run that cannot be resumed, ShapeError for
/// tables that do not fit, and DataError for no rows or a value that is not finite. A callback's exception passes
/// through.
History fit(Model& model, const Feeds& x, const Feeds& y, const FitOptions& options = {});
/// Copies the rows to a temporary file in TMPDIR, and trains from there in bounded memory.
History fit(Model& model, RowSource& source, const FitOptions& options = {});

/// The history and the optimizer that `fit` left with a model. The optimizer is a copy, and absent if the model has not
/// trained.
History history_of(const Model& model);
std::optional<Optimizer> optimizer_of(const Model& model);

/// Throws NumericError if a trainable parameter is not finite. A callback should call this before it overwrites a saved
/// model.
void check_weights(const Model& model);

}  // namespace mixden

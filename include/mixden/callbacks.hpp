#pragma once

#include <cmath>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "mixden/callback.hpp"

// `monitor` names a series of the history, in which lower is better. If empty, it is `val_loss`, or else `loss`. An
// option outside its range is an ArgumentError, and a log that cannot be written a FileError.
namespace mixden {

namespace detail {
class File;
class Store;
}  // namespace detail

struct EarlyStoppingOptions {
  std::string monitor{};
  /// How many epochs in a row may fail to improve.
  int patience = 10;
  /// The least change that counts as an improvement.
  double min_delta = 0;
  /// Whether a complete run ends with the weights of its best epoch, also when it ran out of epochs.
  bool restore_best = true;
};

/// Ends the run once `patience` epochs in a row fail to improve.
class EarlyStopping final : public Callback {
 public:
  explicit EarlyStopping(EarlyStoppingOptions options = {});
  EarlyStopping(const EarlyStopping& other);
  EarlyStopping& operator=(const EarlyStopping&) = delete;
  ~EarlyStopping() override;

  /// The epoch with the lowest monitored value, counted from 1.
  std::int64_t best_epoch() const { return progress_.best_epoch; }

  void on_begin(Training& training) override;
  void on_epoch_end(Training& training) override;
  void on_end(Training& training) override;
  void track(Tracker& tracker) override;

 private:
  void swap_weights(const Model& model);

  EarlyStoppingOptions options_;
  struct Progress {
    double best = INFINITY;
    std::int64_t best_epoch = 0;
    int waited = 0;
    /// If set, the model holds the best weights and `weights_` the last ones, from which a longer run continues.
    bool swapped = false;
  } progress_;
  std::unique_ptr<detail::Store> weights_;
};

struct ReduceOnPlateauOptions {
  std::string monitor{};
  double factor = 0.1;
  int patience = 10;
  double min_delta = 1e-4;
  /// How many epochs after a reduction do not count against the patience.
  int cooldown = 0;
  double min_learning_rate = 0;
};

/// Multiplies the learning rate by `factor` whenever `patience` epochs in a row fail to improve.
class ReduceOnPlateau final : public Callback {
 public:
  explicit ReduceOnPlateau(ReduceOnPlateauOptions options = {});

  void on_begin(Training& training) override;
  void on_epoch_end(Training& training) override;
  void track(Tracker& tracker) override;

 private:
  ReduceOnPlateauOptions options_;
  double best_ = INFINITY;
  int waited_ = 0;
  int cooling_ = 0;
};

/// Keeps the model's whole history in a CSV file, one line for each epoch.
class CsvLogger final : public Callback {
 public:
  explicit CsvLogger(const std::filesystem::path& path) : path_(path) {}

  void on_begin(Training& training) override;
  void on_epoch_end(Training& training) override;
  void track(Tracker& tracker) override;

 private:
  void rewrite(const History& history);

  std::string path_;
  /// The number of series in the file's header, or 0 until this run has written one.
  std::size_t columns_ = 0;
};

/// Writes the history to a folder for TensorBoard, against the step. A run that goes on from a checkpoint replaces
/// what was logged after it, so no step appears twice.
class TensorBoard final : public Callback {
 public:
  /// If `every_steps` is not 0, `batch_loss` is also logged at that interval.
  explicit TensorBoard(const std::filesystem::path& folder, int every_steps = 0);

  void on_begin(Training& training) override;
  void on_step_end(Training& training) override;
  void on_epoch_end(Training& training) override;
  void track(Tracker& tracker) override;

 private:
  void log(std::int64_t step, const std::string& tag, double value);

  std::string folder_;
  int every_steps_;
  /// What was logged at the last step, with the tags as a JSON list.
  std::int64_t last_step_ = -1;
  std::string last_tags_ = "[]";
  std::vector<double> last_values_;
  /// Not saved: every run opens a new event file.
  std::shared_ptr<detail::File> file_;
};

}  // namespace mixden

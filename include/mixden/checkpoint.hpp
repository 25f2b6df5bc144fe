#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "mixden/callback.hpp"
#include "mixden/restore_options.hpp"

namespace mixden {

/// The modules of a file, each with the name that begins its paths. A module that is saved alone is named "model".
using Roots = std::vector<std::pair<std::string, std::reference_wrapper<const Module>>>;
using MutableRoots = std::vector<std::pair<std::string, std::reference_wrapper<Module>>>;

/// Writes structure and state to one HDF5 file. Whatever happens, the path holds the old file or the new one, whole.
/// Throws FileError if it cannot write, and ArgumentError for two entries with one path or an untracked parameter.
///
///     md::save("model.h5", model);
///     md::save("run.h5", {{"model", network}, {"optimizer", adam}});
void save(const std::filesystem::path& path, const Module& module);
void save(const std::filesystem::path& path, const Roots& roots);
/// Writes only parameters and buffers, for `restore`.
void save_weights(const std::filesystem::path& path, const Module& module);

/// Rebuilds a model from the file alone, ready to predict and to train on. Loading runs no code from the file and opens
/// no other file. A module of your own comes back as a model whose parts are its children and exposed functions. Throws
/// FileError for a file that is missing, damaged, from a newer format or without such a model.
Model load(const std::filesystem::path& path, const std::string& root = "model");

/// Fills modules that the program built. Unless `options.partial`, any difference is a FileError that lists every such
/// path, and nothing has changed. Roots of the file that are not named are ignored, and restoring does not change which
/// layers are frozen.
RestoreReport restore(const std::filesystem::path& path, Module& module, const RestoreOptions& options = {});
RestoreReport restore(const std::filesystem::path& path, const MutableRoots& roots, const RestoreOptions& options = {});

struct CheckpointOptions {
  /// Saves only after an epoch that is the best so far by `monitor`, which is as for EarlyStopping.
  bool best_only = false;
  std::string monitor{};
  /// If not 0, saves at this interval of steps, instead of after every epoch.
  int every_steps = 0;
  /// If not 0, each save has a file of its own, with the step in its name (`run-00000120.h5`), and only this many of
  /// the newest files are kept.
  int keep_last = 0;
};

/// Saves the model, with all that `fit` needs to resume. Unless `best_only`, it also saves when the run ends, if the
/// last step has not been saved yet.
class Checkpoint final : public Callback {
 public:
  explicit Checkpoint(const std::filesystem::path& path, CheckpointOptions options = {});

  void on_begin(Training& training) override;
  void on_step_end(Training& training) override;
  void on_epoch_end(Training& training) override;
  void on_end(Training& training) override;
  void track(Tracker& tracker) override;

 private:
  void write(Training& training);
  void remove_old();
  std::filesystem::path path_at(double step) const;

  std::string path_;
  CheckpointOptions options_;
  double best_ = INFINITY;
  std::int64_t saved_step_ = -1;
  /// The steps of the numbered files, oldest first.
  std::vector<double> kept_;
};

}  // namespace mixden

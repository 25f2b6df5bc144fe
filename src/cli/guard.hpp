#pragma once

#include <chrono>
#include <filesystem>

#include "mixden/callback.hpp"

namespace mixden::cli {

/// Saves a run now and then, and handles SIGINT and SIGTERM from its construction on. Once training has begun, a signal
/// stops and saves the run. Before that there is nothing to save, and it ends the process.
///
/// It tracks no state, so runs with and without checkpoints save alike.
class Guard final : public Callback {
 public:
  /// Only the leading rank speaks.
  Guard(std::filesystem::path path, bool saves_always, bool leads);

  void on_begin(Training& training) override;
  void on_step_end(Training& training) override;
  void on_end(Training& training) override;

  bool has_stopped_the_run() const { return has_stopped_the_run_; }
  /// For the signal that was caught.
  static int exit_status();

 private:
  using Clock = std::chrono::steady_clock;

  void write(Training& training);

  std::filesystem::path path_;
  bool saves_always_;
  bool has_stopped_the_run_ = false;
  Clock::time_point due_;
};

}  // namespace mixden::cli

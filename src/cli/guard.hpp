#pragma once

#include <chrono>
#include <filesystem>
#include <stdexcept>

#include "mixden/callback.hpp"

namespace mixden::cli {

/// Ends the tool once a signal has stopped the run, and the run is saved.
struct Interruption final : std::runtime_error {
  Interruption(const std::string& message, int exit_status) : std::runtime_error(message), status(exit_status) {}

  int status;
};

/// Saves a run now and then, and handles SIGINT, SIGTERM and SIGHUP from its construction on. Once training has begun,
/// a signal stops and saves the run, and an Interruption is thrown. Before that there is nothing to save, and a signal
/// ends the process.
///
/// It tracks no state, so runs with and without checkpoints save alike.
class Guard final : public Callback {
 public:
  /// Without `saves_always`, only an interrupted run is saved. `leads` is true on the one rank that prints messages.
  Guard(std::filesystem::path path, bool saves_always, bool leads);

  void on_begin(Training& training) override;
  void on_step_end(Training& training) override;
  void on_end(Training& training) override;

 private:
  using Clock = std::chrono::steady_clock;

  void write(Training& training);

  std::filesystem::path path_;
  bool saves_always_;
  Clock::time_point due_;
};

}  // namespace mixden::cli

#include "cli/guard.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string_view>
#include <tuple>

#include "cli/model_files.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/fit.hpp"

namespace mixden::cli {
namespace {

/// A shell reports this plus the signal's number for a process that a signal ended.
constexpr int signal_status = 128;

volatile std::sig_atomic_t caught_signal = 0;

void handle_signals(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, handler);
  // Under nohup, the user wants the run to outlive the terminal.
  if (struct sigaction old{}; sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
    std::signal(SIGHUP, handler);
}

void leave(int number) { _exit(signal_status + number); }

void explain_and_leave(int number) {
  constexpr std::string_view message =
      "\nInterrupted while reading the table or in the trial fits, so nothing was saved and no file was changed.\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  leave(number);
}

/// A second signal ends the process at once. Not so SIGHUP, which both the shell and the terminal send.
void catch_once(int number) {
  caught_signal = number;
  if (number != SIGHUP) std::signal(number, SIG_DFL);
}

}  // namespace

Guard::Guard(std::filesystem::path path, bool saves_always, bool leads)
    : path_(std::move(path)), saves_always_(saves_always) {
  handle_signals(leads ? explain_and_leave : leave);
  // The run must not end because nobody reads its progress any more.
  std::signal(SIGPIPE, SIG_IGN);
}

void Guard::on_begin(Training& /*training*/) { handle_signals(catch_once); }

void Guard::on_step_end(Training& training) {
  if (caught_signal != 0) training.stop();
  if (saves_always_ && Clock::now() >= due_) write(training);
}

void Guard::on_end(Training& training) {
  if (saves_always_ || !training.is_complete()) write(training);
  if (training.is_complete()) return;
  throw Interruption(
      fmt::format(
          "Interrupted. The run is saved in {0}; to go on, run the same command with --checkpoint {0} --resume.",
          path_.string()),
      signal_status + caught_signal);
}

// Saving takes at most a twentieth of the time.
void Guard::write(Training& training) {
  if (training.rank() != 0) return;
  const Clock::time_point start = Clock::now();
  check_weights(training.model());
  path_ = save_somewhere(path_, "run", [&](const std::filesystem::path& path) { save(path, training.model()); });
  due_ = start + std::max<Clock::duration>(20 * (Clock::now() - start), std::chrono::milliseconds(250));
}

}  // namespace mixden::cli

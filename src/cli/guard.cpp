#include "cli/guard.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string_view>
#include <tuple>

#include "mixden/checkpoint.hpp"
#include "training/run_state.hpp"

namespace mixden::cli {
namespace {

/// As a shell reports a process that a signal ended.
constexpr int signal_status = 128;

volatile std::sig_atomic_t caught_signal = 0;

void handle_signals(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, handler);
}

void leave(int number) { _exit(signal_status + number); }

void explain_and_leave(int number) {
  constexpr std::string_view message =
      "\nInterrupted while reading the table or in the trial fits, so nothing was saved and no file was changed.\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  leave(number);
}

/// A second signal ends the process at once.
void catch_once(int number) {
  caught_signal = number;
  std::signal(number, SIG_DFL);
}

}  // namespace

Guard::Guard(std::filesystem::path path, bool saves_always, bool leads)
    : path_(std::move(path)), saves_always_(saves_always) {
  handle_signals(leads ? explain_and_leave : leave);
}

void Guard::on_begin(Training& /*training*/) { handle_signals(catch_once); }

void Guard::on_step_end(Training& training) {
  if (caught_signal != 0) training.stop();
  if (saves_always_ && Clock::now() >= due_) write(training);
}

void Guard::on_end(Training& training) {
  has_stopped_the_run_ = !training.is_complete();
  if (saves_always_ || has_stopped_the_run_) write(training);
}

int Guard::exit_status() { return signal_status + caught_signal; }

// Saving takes at most a twentieth of the time.
void Guard::write(Training& training) {
  if (training.rank() != 0) return;
  const Clock::time_point start = Clock::now();
  detail::check_weights(training.model());
  save(path_, training.model());
  due_ = start + std::max<Clock::duration>(20 * (Clock::now() - start), std::chrono::milliseconds(250));
}

}  // namespace mixden::cli

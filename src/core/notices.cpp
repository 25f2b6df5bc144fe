#include "core/notices.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <ostream>

#include "core/text.hpp"

namespace mixden {

using namespace std::chrono_literals;

std::ostream& operator<<(std::ostream& out, const Notice& notice) { return out << notice.text; }

void print_notice(const Notice& notice) {
  using Kind = Notice::Kind;
  using Clock = std::chrono::steady_clock;
  static std::mutex mutex;
  static Clock::time_point last_line = Clock::now();
  static bool is_line_open = false;
  const std::scoped_lock lock(mutex);
  const bool is_progress = notice.kind == Kind::progress;
  const bool redraws = is_progress && detail::is_error_stream_a_terminal();
  if (is_progress && !redraws && Clock::now() - last_line < 5s) return;
  const std::string_view label = notice.kind == Kind::note ? "note: " : notice.kind == Kind::warning ? "warning: " : "";
  const std::string line = fmt::format("{}{}{}{}", is_line_open ? "\r\033[K" : "", label,
                                       detail::without_controls(notice.text, "\n"), redraws ? "" : "\n");
  std::fputs(line.c_str(), stderr);
  last_line = Clock::now();
  is_line_open = redraws;
}

namespace detail {

bool is_error_stream_a_terminal() { return isatty(STDERR_FILENO) != 0; }

void Notices::tell(Notice::Kind kind, const std::vector<std::string>& lines) const {
  if (!notify_) return;
  for (const std::string& line : lines) notify_({kind, line});
}

void Notices::begin(const std::string& task) const {
  if (wants_progress_) tell(Notice::Kind::info, {task});
}

Progress::Progress(Notices notices, std::function<std::string()> state, std::chrono::seconds silence)
    : notices_(std::move(notices)),
      state_(std::move(state)),
      due_(start_ + silence + 100ms),
      has_last_word_(silence == 0s) {}

Progress::~Progress() {
  try {
    if (has_last_word_ && notices_.wants_progress()) tell(Notice::Kind::info);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the task is over, so a failure to say so must not undo it.
  }
}

void Progress::update() {
  if (!notices_.wants_progress() || Clock::now() < due_) return;
  has_last_word_ = true;
  tell(Notice::Kind::progress);
  due_ = Clock::now() + 100ms;
}

void Progress::tell(Notice::Kind kind) const {
  const std::chrono::duration<double> seconds = Clock::now() - start_;
  notices_.tell(kind, {fmt::format("{}  {:.1f} s", state_(), seconds.count())});
}

RowProgress::RowProgress(const std::string& task, Notices notices)
    : progress_(std::move(notices), [this, task] { return fmt::format("{}: {} rows", task, rows_); }, 1s) {}

}  // namespace detail
}  // namespace mixden

#include "cli/hdf5_watch.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <tuple>

#include "cli/arguments.hpp"
#include "core/hdf5_process.hpp"
#include "core/text.hpp"

namespace mixden::cli {
namespace {

using detail::hdf5::session_clock;
using Name = std::array<char, 1024>;

// Signal handlers can reach only plain static data.
Name watched_name{};
std::atomic<unsigned> clock_at_start = 0;
std::atomic<bool> is_watching = false;
/// The last watched file that HDF5 read. Memory that it spoilt may cause a crash only later.
Name read_before{};

[[noreturn]] void leave(std::initializer_list<const char*> message) {
  for (const char* part : message) std::ignore = write(STDERR_FILENO, part, std::strlen(part));
  _exit(bad_input);
}

void on_crash(int number) {
  if (is_watching && session_clock() != clock_at_start)
    leave({"\nmixden: cannot read ", watched_name.data(), ": it is damaged, and made the HDF5 library crash\n"});
  if (read_before[0] != '\0')
    leave({"\nmixden: crashed after the HDF5 library read ", read_before.data(), ", which may be damaged\n"});
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_overtime(int /*number*/) {
  if (is_watching && session_clock() % 2 == 1)
    leave({"\nmixden: cannot read ", watched_name.data(), ": it is damaged, and keeps the HDF5 library in a loop\n"});
}

void install_handlers() {
  // An endless recursion leaves no room on the ordinary stack.
  static std::array<char, 1U << 16U> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  action.sa_handler = on_crash;
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) sigaction(number, &action, nullptr);
  action.sa_handler = on_overtime;
  sigaction(SIGVTALRM, &action, nullptr);
}

/// Seconds of processor time, so that a busy machine or a slow disk counts for nothing. One read may have to unpack
/// the whole file, which goes at tens of megabytes a second.
std::time_t time_allowed(const std::string& path) {
  std::error_code unknown;
  const std::uintmax_t bytes = std::filesystem::file_size(path, unknown);
  return 5 + static_cast<std::time_t>(unknown ? 0 : bytes / 200'000);
}

class WatchedTable final : public TableSource {
 public:
  WatchedTable(const std::string& path, const std::function<std::unique_ptr<TableSource>()>& open)
      : path_(path), source_(watched(path, open)) {}

  ~WatchedTable() override {
    const Hdf5Watch watch(path_);
    source_.reset();
  }

  std::optional<Table> next() override {
    const Hdf5Watch watch(path_);
    return source_->next();
  }

  std::vector<std::string> notes() const override { return source_->notes(); }

 private:
  std::string path_;
  std::unique_ptr<TableSource> source_;
};

}  // namespace

Hdf5Watch::Hdf5Watch(const std::string& path) {
  install_handlers();
  watched_name = {};
  detail::printable(path).copy(watched_name.data(), watched_name.size() - 1);
  clock_at_start = session_clock();
  is_watching = true;
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGVTALRM;
  has_timer_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
  const itimerspec times{.it_interval = {1, 0}, .it_value = {time_allowed(path), 0}};
  if (has_timer_) timer_settime(timer_, 0, &times, nullptr);
}

Hdf5Watch::~Hdf5Watch() {
  if (has_timer_) timer_delete(timer_);
  if (session_clock() != clock_at_start) read_before = watched_name;
  is_watching = false;
}

std::unique_ptr<TableSource> watched_table(const std::string& path,
                                           const std::function<std::unique_ptr<TableSource>()>& open) {
  return std::make_unique<WatchedTable>(path, open);
}

std::unique_ptr<TableSource> open_watched_table(const std::string& path, const ReadOptions& options) {
  return watched_table(path, [&] { return open_table(path, options); });
}

}  // namespace mixden::cli

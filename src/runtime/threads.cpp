#include "runtime/threads.hpp"

#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <exception>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/interruption.hpp"
#include "runtime/jobs.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

// Defined only in a program that runs under LeakSanitizer.
extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* object);

namespace mixden::detail {
namespace {

/// One turn of a busy wait. It yields now and then, in case the awaited thread needs this core.
void relax(unsigned turn) {
  if (turn % 256 == 0) std::this_thread::yield();
#if defined(__x86_64__)
  _mm_pause();
#endif
}

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// Notices that a thread has to share its core.
class CoreWatch {
 public:
  Clock::duration age(Clock::time_point now) const { return now - start_; }
  /// Whether the thread has been off its core for more than a quarter of this watch's age, and more than 1 ms.
  bool is_crowded(Clock::time_point now) const {
    const auto lost = age(now) - (thread_time() - used_);
    return lost > 1ms && 4 * lost > age(now);
  }

 private:
  static std::chrono::nanoseconds thread_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  Clock::time_point start_ = Clock::now();
  std::chrono::nanoseconds used_ = thread_time();
};

/// The distance between data that different cores write: two cache lines, since processors fetch them in pairs.
constexpr std::size_t apart = 128;

/// What the caller and its helpers share. A helper may outlive the caller's Threads.
///
/// A training step can take 15 µs, and waking a thread ten times that. So a helper stays on its oneTBB thread and
/// watches for the next job, until none has come for a while. The caller never waits for a helper to turn up.
///
/// A helper that has to share its core would hold up every step, and take time from whatever else runs. It leaves, and
/// is not called again for a rest that doubles each time.
///
/// Two pairs of release and acquire order all plain data. A desk's `unclaimed` hands a job to whoever claims a task,
/// and `done_` hands the task's results, or its failure, back to the caller.
class Board {
 public:
  explicit Board(int workers) : desks_(workers) {}

  /// Whether that helper is away and has rested. If so it now counts as present, and the caller must start it.
  bool calls(int worker) {
    Desk& desk = desks_[worker];
    if (desk.is_present.load(std::memory_order_acquire) || Clock::now() < desk.rests_until) return false;
    desk.is_present.store(true, std::memory_order_relaxed);
    return true;
  }

  void run(std::size_t tasks, int workers, Threads::Task task) {
    const Job job{task, Interruptible::flag(), workers};
    for (int worker = workers - 1; worker >= 0; --worker) {
      const std::size_t end = (tasks * (worker + 1) + workers - 1) / workers;
      // The caller takes the first task without a claim.
      const std::size_t first = std::max<std::size_t>(1, (tasks * worker + workers - 1) / workers);
      if (first == end) continue;
      desks_[worker].job = job;
      desks_[worker].end = end;
      desks_[worker].unclaimed.store(end - first, std::memory_order_release);
    }
    perform(job, 0, 0);
    expected_ += tasks - 1;
    for (int desk = 0; desk < workers && done_.load(std::memory_order_relaxed) < expected_; ++desk)
      expected_ -= clear(desks_[desk], 0).tasks;
    for (unsigned turn = 1; done_.load(std::memory_order_acquire) < expected_; ++turn) relax(turn);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  /// A helper's loop, which ends when it is idle or crowded, or the board is closed.
  void help(int worker) {
    constexpr auto patience = 1ms;
    Desk& desk = desks_[worker];
    CoreWatch watch;
    Clock::time_point last_job = Clock::now();
    for (unsigned turn = 1; !is_closed.load(std::memory_order_relaxed); ++turn) {
      const bool has_worked = work(worker);
      if (!has_worked) relax(turn);
      if (!has_worked && turn % 256 != 0) continue;
      const Clock::time_point now = Clock::now();
      if (has_worked) last_job = now;
      const bool is_idle = now - last_job > patience;
      if (!is_idle && watch.age(now) < 20ms) continue;
      if (watch.is_crowded(now)) {
        desk.rest = std::clamp<Clock::duration>(2 * desk.rest, 10ms, 640ms);
        desk.rests_until = now + desk.rest;
        break;
      }
      if (is_idle) break;
      desk.rest = {};
      watch = {};
    }
    desk.is_present.store(false, std::memory_order_release);
  }

  std::atomic<bool> is_closed = false;

 private:
  struct Job {
    Threads::Task task;
    const std::atomic<bool>* interruption = nullptr;
    int workers = 0;
  };

  /// One worker's share of the tasks. Others take from it once their own are done.
  struct alignas(apart) Desk {
    /// Counts down the tasks before `end`. Only after claiming one may a thread read `end` and `job`, which then stay
    /// as they are until it has added that task to `done_`.
    std::atomic<std::size_t> unclaimed = 0;
    std::size_t end = 0;
    Job job;
    alignas(apart) std::atomic<bool> is_present = false;
    /// The helper owns these two while it is present, and the caller while it is away.
    Clock::duration rest{};
    Clock::time_point rests_until;
  };

  /// How many tasks a thread ran from one desk, and how many workers their job has.
  struct Cleared {
    std::size_t tasks = 0;
    int workers = 0;
  };

  /// Runs the desk's tasks while there are any to claim.
  Cleared clear(Desk& desk, int worker) {
    Cleared cleared;
    for (std::size_t left = desk.unclaimed.load(std::memory_order_relaxed); left > 0;) {
      if (!desk.unclaimed.compare_exchange_weak(left, left - 1, std::memory_order_acquire, std::memory_order_relaxed))
        continue;
      perform(desk.job, desk.end - left, worker);
      cleared = {cleared.tasks + 1, desk.job.workers};
      left = desk.unclaimed.load(std::memory_order_relaxed);
    }
    return cleared;
  }

  /// Runs a helper's own tasks, and then those left on other desks. False if it had none of its own.
  bool work(int worker) {
    const Cleared own = clear(desks_[worker], worker);
    if (own.tasks == 0) return false;
    done_.fetch_add(own.tasks, std::memory_order_release);
    for (int step = 1; step < own.workers; ++step) {
      if (const std::size_t tasks = clear(desks_[(worker + step) % own.workers], worker).tasks; tasks > 0)
        done_.fetch_add(tasks, std::memory_order_release);
    }
    return true;
  }

  void perform(const Job& job, std::size_t index, int worker) {
    try {
      const Interruptible scope(job.interruption);
      Interruptible::check();
      job.task(index, worker);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failure_ || index < failed_index_)
        std::tie(failed_index_, failure_) = std::pair(index, std::current_exception());
    }
  }

  std::vector<Desk> desks_;
  /// How many tasks the helpers have done, over all jobs.
  alignas(apart) std::atomic<std::size_t> done_ = 0;
  /// The value of `done_` at which the present job is complete. Only the caller uses it.
  alignas(apart) std::size_t expected_ = 0;
  std::mutex mutex_;
  std::size_t failed_index_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

struct Threads::Team {
  explicit Team(int workers) : arena(workers), board(std::make_shared<Board>(workers)) {
    // A helper that is still queued at exit owns the board from oneTBB's own memory, where LeakSanitizer cannot look.
    if (__lsan_ignore_object) __lsan_ignore_object(board.get());
  }
  ~Team() { board->is_closed = true; }

  tbb::task_arena arena;
  std::shared_ptr<Board> board;
};

Threads::Threads(int limit) : count_(thread_count(limit)) {}

Threads::~Threads() = default;

void Threads::for_each(std::size_t tasks, Task task) {
  const int workers = static_cast<int>(std::min<std::size_t>(count_, tasks));
  if (workers <= 1) {
    for (std::size_t index = 0; index < tasks; ++index) {
      Interruptible::check();
      task(index, 0);
    }
    return;
  }
  if (!team_) team_ = std::make_unique<Team>(count_);
  for (int worker = 1; worker < workers; ++worker) {
    if (team_->board->calls(worker)) team_->arena.enqueue([board = team_->board, worker] { board->help(worker); });
  }
  team_->board->run(tasks, workers, task);
}

}  // namespace mixden::detail

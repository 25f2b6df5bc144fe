#include "runtime/threads.hpp"

#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/buffer.hpp"
#include "runtime/interruption.hpp"
#include "runtime/jobs.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

// Defined only in a program that runs under LeakSanitizer.
extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* object);

namespace mixden::detail {
namespace {

/// One turn of a busy wait. Now and then it gives way, in case the thread that it waits for needs this core.
void relax(unsigned turn) {
  if (turn % 256 == 0) std::this_thread::yield();
#if defined(__x86_64__)
  _mm_pause();
#endif
}

/// What the caller and its helpers share. A helper may outlive the caller's Threads.
///
/// A training step can take 15 µs, and waking a thread ten times that. So a helper stays on its oneTBB thread and
/// watches for the next job, until none has come for a while. The caller never waits for a helper to turn up.
class Board {
 public:
  explicit Board(int workers) : is_present(workers) {}

  void post(std::size_t tasks, const Threads::Task& task) {
    task_ = &task;
    interruption_ = Interruptible::flag();
    tasks_ = failed_index_ = tasks;
    done_.store(0, std::memory_order_relaxed);
    unclaimed_.store(tasks, std::memory_order_release);
  }

  /// Runs tasks while there are any to claim, and says whether there were.
  bool work(int worker) {
    bool has_worked = false;
    for (std::size_t left = unclaimed_.load(std::memory_order_relaxed); left > 0;) {
      // The job cannot end or change while a claim on it is open.
      if (!unclaimed_.compare_exchange_weak(left, left - 1, std::memory_order_acquire, std::memory_order_relaxed))
        continue;
      run(tasks_ - left, worker);
      done_.fetch_add(1, std::memory_order_release);
      left = unclaimed_.load(std::memory_order_relaxed);
      has_worked = true;
    }
    return has_worked;
  }

  void wait() {
    for (unsigned turn = 1; done_.load(std::memory_order_acquire) < tasks_; ++turn) relax(turn);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void help(int worker) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds patience(1000);
    Clock::time_point last_job = Clock::now();
    bool has_worked = false;
    for (unsigned turn = 1; !is_closed.load(std::memory_order_relaxed); ++turn) {
      has_worked |= work(worker);
      relax(turn);
      if (turn % 256 != 0) continue;
      if (std::exchange(has_worked, false)) last_job = Clock::now();
      if (Clock::now() - last_job > patience) break;
    }
    is_present[worker].store(false, std::memory_order_release);
  }

  std::vector<std::atomic<bool>> is_present;
  std::atomic<bool> is_closed = false;

 private:
  void run(std::size_t index, int worker) {
    try {
      const Interruptible scope(interruption_);
      Interruptible::check();
      (*task_)(index, worker);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (index < failed_index_) std::tie(failed_index_, failure_) = std::pair(index, std::current_exception());
    }
  }

  const Threads::Task* task_ = nullptr;
  const std::atomic<bool>* interruption_ = nullptr;
  std::size_t tasks_ = 0;
  std::atomic<std::size_t> unclaimed_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::mutex mutex_;
  std::size_t failed_index_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

struct Threads::Team {
  explicit Team(int workers) : arena(workers), board(std::make_shared<Board>(workers)) {
    // A helper that is still queued at exit owns the board from oneTBB's own memory, where the checker cannot look.
    if (__lsan_ignore_object) __lsan_ignore_object(board.get());
  }
  ~Team() { board->is_closed = true; }

  tbb::task_arena arena;
  std::shared_ptr<Board> board;
};

Threads::Threads(int limit) : count_(thread_count(limit)) {}

Threads::~Threads() = default;

std::pair<std::size_t, std::size_t> Threads::Part::of(std::size_t size) const {
  const auto bound = [&](std::size_t k) {
    return std::min(size, round_up(size * k / count, vector_bytes / sizeof(float)));
  };
  return {bound(index), bound(index + 1) - bound(index)};
}

void Threads::for_each(std::size_t tasks, const Task& task) {
  const int workers = static_cast<int>(std::min<std::size_t>(count_, tasks));
  if (workers <= 1) {
    for (std::size_t index = 0; index < tasks; ++index) {
      Interruptible::check();
      task(index, 0);
    }
    return;
  }
  if (!team_) team_ = std::make_unique<Team>(count_);
  Board& board = *team_->board;
  for (int worker = 1; worker < workers; ++worker) {
    if (board.is_present[worker].load(std::memory_order_acquire)) continue;
    board.is_present[worker] = true;
    team_->arena.enqueue([shared = team_->board, worker] { shared->help(worker); });
  }
  board.post(tasks, task);
  board.work(0);
  board.wait();
}

}  // namespace mixden::detail

#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <utility>

#include "runtime/interruption.hpp"
#include "runtime/jobs.hpp"

namespace mixden::detail {

/// Runs jobs on oneTBB while the caller makes the next ones. The caller gets their results, or their exceptions, in
/// order and on its own thread.
template <class Result>
class JobQueue {
 public:
  explicit JobQueue(std::function<void(const Result&)> take) : take_(std::move(take)) {}
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  /// Clears away the offers that no thread came for. Their jobs have ended, so this does not wait for work.
  ~JobQueue() {
    if (most_ > 1) arena_.execute([&] { offers_.wait(); });
  }

  /// Calls `make`, which adds the jobs, and ends once all are taken. If it throws, those before are taken first.
  void fill(const std::function<void()>& make) {
    std::exception_ptr failure;
    try {
      make();
    } catch (...) {
      failure = std::current_exception();
    }
    while (!jobs_.empty()) take_oldest();
    if (failure) std::rethrow_exception(failure);
  }

  /// Only for `make` to call, so that no job outlives what it refers to.
  void add(std::function<Result()> function) {
    const auto job = jobs_.emplace_back(std::make_shared<Job>(std::move(function)));
    if (most_ > 1) offer(job);
    while (jobs_.size() >= most_ || (!jobs_.empty() && jobs_.front()->is_done())) take_oldest();
  }

 private:
  /// Whoever comes first runs it, so the caller never waits for a thread to turn up.
  class Job {
   public:
    explicit Job(std::function<Result()> function) : task_(std::move(function)) {}

    bool is_done() const { return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

    void try_to_run() {
      if (is_claimed_.exchange(true)) return;
      const Interruptible scope(interruption_);
      task_();
    }

    /// Keeps the job from starting, or waits for it if it has started.
    void drop() {
      if (is_claimed_.exchange(true)) result.wait();
    }

   private:
    std::packaged_task<Result()> task_;
    std::atomic<bool> is_claimed_ = false;
    const std::atomic<bool>* interruption_ = Interruptible::flag();

   public:
    std::future<Result> result = task_.get_future();
  };

  /// On a busy machine an offer may lie there for long, so it does not keep the job's memory.
  void offer(const std::weak_ptr<Job>& job) {
    arena_.execute([&] {
      offers_.run([job] {
        if (const std::shared_ptr<Job> waiting = job.lock()) waiting->try_to_run();
      });
    });
  }

  void take_oldest() {
    for (std::size_t k = 0; k < jobs_.size() && !jobs_.front()->is_done(); ++k) jobs_[k]->try_to_run();
    const std::shared_ptr<Job> oldest = std::move(jobs_.front());
    jobs_.pop_front();
    try {
      take_(oldest->result.get());
    } catch (...) {
      for (const std::shared_ptr<Job>& job : std::exchange(jobs_, {})) job->drop();
      throw;
    }
  }

  std::function<void(const Result&)> take_;
  int threads_ = thread_count(0);
  /// Each job holds memory, and can keep several threads busy itself.
  std::size_t most_ = threads_ == 1 ? 1 : 4;
  tbb::task_arena arena_{threads_};
  tbb::task_group offers_;
  std::deque<std::shared_ptr<Job>> jobs_;
};

}  // namespace mixden::detail

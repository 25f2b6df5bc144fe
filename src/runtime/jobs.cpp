#include "runtime/jobs.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cmath>
#include <exception>
#include <mutex>

#include "core/fail.hpp"
#include "runtime/cpu_quota.hpp"
#include "runtime/interruption.hpp"

namespace mixden::detail {

int thread_count(int limit) {
  require(limit >= 0, "threads", limit, "positive, or 0 for all cores");
  // An arena larger than the process allows would print a warning.
  const auto allowed =
      static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  static const double quota = std::ceil(cpu_quota());
  return static_cast<int>(std::min<double>(limit == 0 ? quota : limit, allowed));
}

void run_jobs(std::size_t count, int threads, const std::function<void(std::size_t)>& job) {
  const std::atomic<bool>* interruption = Interruptible::flag();
  std::atomic<std::size_t> failed_index = count;
  std::exception_ptr failure;
  std::mutex mutex;
  const auto run = [&](std::size_t index) {
    if (index > failed_index) return;
    try {
      const Interruptible scope(interruption);
      Interruptible::check();
      job(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index > failed_index) return;
      failed_index = index;
      failure = std::current_exception();
    }
  };
  if (const int workers = thread_count(threads); workers > 1 && count > 1) {
    tbb::task_arena(workers).execute([&] { tbb::parallel_for(std::size_t{0}, count, run); });
  } else {
    for (std::size_t index = 0; index < count; ++index) run(index);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace mixden::detail

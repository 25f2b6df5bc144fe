#include "runtime/threads.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "core/fail.hpp"

namespace mixden::detail {

struct Threads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

Threads::Threads(int limit) {
  require(limit >= 0, "threads", limit, "positive, or 0 for all cores");
  // An arena larger than the process allows would print a warning.
  const auto allowed =
      static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  count_ = limit == 0 ? allowed : std::min(limit, allowed);
}

Threads::~Threads() = default;

void Threads::for_each(std::size_t tasks, const std::function<void(std::size_t, int)>& task) {
  const int workers = static_cast<int>(std::min<std::size_t>(count_, tasks));
  if (workers <= 1) {
    for (std::size_t index = 0; index < tasks; ++index) task(index, 0);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t failed_index = tasks;
  std::exception_ptr failure;
  const auto work = [&](int worker) {
    for (std::size_t index = next++; index < tasks; index = next++) {
      try {
        task(index, worker);
      } catch (...) {
        next = tasks;
        const std::lock_guard lock(mutex);
        if (index < failed_index) std::tie(failed_index, failure) = std::pair(index, std::current_exception());
      }
    }
  };
  if (!arena_) arena_ = std::make_unique<Arena>(count_);
  arena_->execute([&] { tbb::parallel_for(0, workers, work, tbb::static_partitioner()); });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace mixden::detail

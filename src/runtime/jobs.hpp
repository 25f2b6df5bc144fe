#pragma once

#include <cstddef>
#include <functional>

namespace mixden::detail {

/// How many threads a limit allows; 0 means all cores. Throws ArgumentError for a negative one.
int thread_count(int limit);

/// Calls `job(index)` for each index below `count`, on oneTBB with `thread_count(threads)` threads. It is for coarse
/// work, such as whole fits; `Threads` serves the parts of one step. If several jobs throw, the exception of the lowest
/// index is rethrown, so that an error does not depend on the threads.
void run_jobs(std::size_t count, int threads, const std::function<void(std::size_t)>& job);

}  // namespace mixden::detail

#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace mixden::detail {

/// Threads for the parts of one step, which may take only microseconds. They start on first use. Coarser work goes to
/// `run_jobs`.
class Threads {
 public:
  using Task = std::function<void(std::size_t index, int worker)>;

  /// At most `limit` threads; 0 means all cores.
  explicit Threads(int limit);
  ~Threads();

  int count() const { return count_; }

  /// Calls `task(index, worker)` for each index below `tasks`. No two calls with one worker, which is below
  /// `count()`, overlap. If several throw, the exception of the lowest index is the one that comes out.
  void for_each(std::size_t tasks, const Task& task);

  /// One thread's part of every array in a job that works element by element.
  struct Part {
    std::size_t index;
    std::size_t count;

    /// The first element and the number of elements. Parts meet at whole vectors.
    std::pair<std::size_t, std::size_t> of(std::size_t size) const;
  };

  /// Calls `job(part)` for as many parts as `elements` are worth. A thread tends to get the same part in every call,
  /// so that it finds it in its cache.
  template <class Job>
  void for_parts(std::size_t elements, const Job& job) {
    constexpr std::size_t least_for_a_part = 8192;
    const std::size_t parts = std::clamp<std::size_t>(elements / least_for_a_part, 1, count_);
    if (parts == 1) return job(Part{0, 1});
    for_each(parts, [&](std::size_t index, int) { job(Part{index, parts}); });
  }

 private:
  struct Team;
  int count_;
  std::unique_ptr<Team> team_;
};

}  // namespace mixden::detail

#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace mixden::detail {

/// The library's own arena of threads. It starts on first use.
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

 private:
  struct Team;
  int count_;
  std::unique_ptr<Team> team_;
};

}  // namespace mixden::detail

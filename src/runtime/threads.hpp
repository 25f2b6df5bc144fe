#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace mixden::detail {

/// Threads for the parts of one step, which may take only microseconds. They start on first use. Coarser work goes to
/// `run_jobs`.
class Threads {
 public:
  /// A reference to a function of an index and a worker. A std::function would allocate in every step.
  class Task {
   public:
    Task() = default;
    template <class Function>
    Task(const Function& function)
        : function_(&function), call_([](const void* address, std::size_t index, int worker) {
            (*static_cast<const Function*>(address))(index, worker);
          }) {}

    void operator()(std::size_t index, int worker) const { call_(function_, index, worker); }

   private:
    const void* function_ = nullptr;
    void (*call_)(const void*, std::size_t, int) = nullptr;
  };

  /// At most `limit` threads; 0 means all cores.
  explicit Threads(int limit);
  ~Threads();

  int count() const { return count_; }

  /// Calls `task(index, worker)` for each index below `tasks`. The worker is below `count()`, though not always below
  /// `tasks`, and calls with the same worker never overlap. If several tasks throw, the exception of the lowest index
  /// is rethrown. It serves one caller at a time, and a task must not call it on the same object.
  ///
  /// Each worker begins with the same share of the indices in every call, so that it finds their data in its cache.
  void for_each(std::size_t tasks, Task task);

  /// Tells `for_parts` whether several threads have worked on this step. If only one has, its cache holds all the data,
  /// and only a far larger job is worth sharing.
  void set_spread(bool is_spread) {
    // Helpers read the same cache line, and a needless write would take it from their caches.
    if (is_spread_ != is_spread) is_spread_ = is_spread;
  }

  /// One thread's part of every array in a job that works element by element.
  struct Part {
    std::size_t index;
    std::size_t count;

    /// Parts meet at multiples of this.
    static constexpr std::size_t grain = 1024;

    /// This part's first element and number of elements, in an array of `size`. `array` is that array's index, by which
    /// arrays too short to split go to different parts.
    std::pair<std::size_t, std::size_t> of(std::size_t size, std::size_t array) const {
      const std::size_t grains = (size + grain - 1) / grain;
      const std::size_t place = grains < count ? (index + array) % count : index;
      const auto bound = [&](std::size_t k) { return std::min(size, grains * k / count * grain); };
      return {bound(place), bound(place + 1) - bound(place)};
    }
  };

  /// Calls `job(part)` in parallel, for as many parts as a job of so many elements repays.
  template <class Job>
  void for_parts(std::size_t elements, const Job& job) {
    const std::size_t least_for_a_part = is_spread_ ? 4096 : 131072;
    const std::size_t parts = std::clamp<std::size_t>(elements / least_for_a_part, 1, count_);
    if (parts == 1) return job(Part{0, 1});
    for_each(parts, [&](std::size_t index, int) { job(Part{index, parts}); });
  }

 private:
  struct Team;
  int count_;
  bool is_spread_ = false;
  std::unique_ptr<Team> team_;
};

}  // namespace mixden::detail

#pragma once

#include <chrono>
#include <string>

namespace mixden::detail {

/// Tells standard error how far a long pass through a table has come. A short one says nothing.
class RowProgress {
 public:
  RowProgress(std::string task, bool is_shown) : task_(std::move(task)), is_shown_(is_shown) {}
  RowProgress(const RowProgress&) = delete;
  RowProgress& operator=(const RowProgress&) = delete;
  ~RowProgress();

  void add(std::size_t rows);

 private:
  using Clock = std::chrono::steady_clock;

  void draw();

  std::string task_;
  bool is_shown_;
  std::size_t drawn_rows_ = 0;
  std::size_t rows_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point due_ = start_ + std::chrono::seconds(1);
};

}  // namespace mixden::detail

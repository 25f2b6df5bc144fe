#pragma once

#include <chrono>
#include <cstdint>

#include "mixden/callback.hpp"

namespace mixden::detail {

/// On a terminal it redraws one line of standard error. Elsewhere it adds a line every few seconds.
class ProgressBar {
 public:
  ProgressBar(const Training& training, std::int64_t first_epoch, std::int64_t last_epoch);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Leaves the last state on a line of its own.
  ~ProgressBar();

  /// `within_epoch` is the share of the present epoch that is done.
  void update(double within_epoch);

  static bool has_terminal();

 private:
  using Clock = std::chrono::steady_clock;

  void draw() const;

  const Training& training_;
  std::int64_t first_epoch_;
  std::int64_t last_epoch_;
  double within_epoch_ = 0;
  bool is_terminal_ = has_terminal();
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace mixden::detail

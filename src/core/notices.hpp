#pragma once

#include <chrono>
#include <vector>

#include "mixden/notice.hpp"

namespace mixden::detail {

/// Where the notices of one call go.
class Notices {
 public:
  /// If `notify` is empty, notices are printed when progress is wanted, and otherwise dropped.
  Notices(Notify notify, bool wants_progress)
      : notify_(notify || !wants_progress ? std::move(notify) : print_notice), wants_progress_(wants_progress) {}

  void tell(Notice::Kind kind, const std::vector<std::string>& lines) const;
  /// Names the task that begins, if progress is wanted.
  void begin(const std::string& task) const;
  bool wants_progress() const { return wants_progress_; }

 private:
  Notify notify_;
  bool wants_progress_;
};

/// Says now and then how far a task has come, and at its end how far it came.
class Progress {
 public:
  /// `state` describes the task's progress in words. A task that ends within `silence` sends no notice.
  Progress(Notices notices, std::function<std::string()> state, std::chrono::seconds silence = {});
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update();

 private:
  using Clock = std::chrono::steady_clock;

  void tell(Notice::Kind kind) const;

  Notices notices_;
  std::function<std::string()> state_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point due_;
  bool has_last_word_;
};

/// The progress of a pass through a table, in rows.
class RowProgress {
 public:
  RowProgress(const std::string& task, Notices notices);

  void add(std::size_t rows) {
    rows_ += rows;
    progress_.update();
  }

 private:
  std::size_t rows_ = 0;
  Progress progress_;
};

bool is_error_stream_a_terminal();

}  // namespace mixden::detail

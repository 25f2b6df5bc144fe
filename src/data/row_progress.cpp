#include "data/row_progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace mixden::detail {

RowProgress::~RowProgress() {
  if (drawn_rows_ == 0) return;
  if (rows_ > drawn_rows_) draw();
  if (isatty(STDERR_FILENO) != 0) std::fputc('\n', stderr);
}

void RowProgress::add(std::size_t rows) {
  rows_ += rows;
  if (is_shown_ && Clock::now() >= due_) draw();
}

void RowProgress::draw() {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const std::string line =
      fmt::format("{}: {} rows, {:.1f} s", task_, rows_, std::chrono::duration<double>(Clock::now() - start_).count());
  std::fputs(fmt::format("{}{}{}", is_terminal ? "\r" : "", line, is_terminal ? "\033[K" : "\n").c_str(), stderr);
  drawn_rows_ = rows_;
  due_ = Clock::now() + std::chrono::milliseconds(is_terminal ? 100 : 5000);
}

}  // namespace mixden::detail

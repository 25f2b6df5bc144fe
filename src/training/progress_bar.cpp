#include "training/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace mixden::detail {

ProgressBar::ProgressBar(const Training& training, std::int64_t first_epoch, std::int64_t last_epoch)
    : training_(training), first_epoch_(first_epoch), last_epoch_(last_epoch) {}

ProgressBar::~ProgressBar() {
  draw();
  if (is_terminal_) std::fputc('\n', stderr);
}

bool ProgressBar::has_terminal() { return isatty(STDERR_FILENO) != 0; }

void ProgressBar::update(double within_epoch) {
  within_epoch_ = within_epoch;
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < std::chrono::milliseconds(is_terminal_ ? 100 : 5000)) return;
  drawn_ = now;
  draw();
}

void ProgressBar::draw() const {
  constexpr int width = 20;
  const double done = (static_cast<double>(training_.epoch() - first_epoch_) + within_epoch_) /
                      static_cast<double>(std::max<std::int64_t>(last_epoch_ - first_epoch_, 1));
  const std::string bar(static_cast<std::size_t>(std::clamp(done, 0.0, 1.0) * width), '#');
  std::string line = fmt::format("[{:<{}}] epoch {}/{}", bar, width, training_.epoch(), last_epoch_);
  const auto& series = training_.history().series;
  if (training_.epoch() == first_epoch_) line += fmt::format("  batch_loss {:.4f}", training_.batch_loss());
  for (const char* name : {"loss", "val_loss"}) {
    const auto found = series.find(name);
    if (training_.epoch() == first_epoch_ || found == series.end() || std::isnan(found->second.back())) continue;
    line += fmt::format("  {} {:.4f}", name, found->second.back());
  }
  line += fmt::format("  {:.1f} s", std::chrono::duration<double>(Clock::now() - start_).count());
  std::fputs((is_terminal_ ? "\r" + line + "\033[K" : line + "\n").c_str(), stderr);
}

}  // namespace mixden::detail

#include "training/progress_bar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mixden::detail {

std::string progress_bar(const Training& training, std::int64_t first_epoch, std::int64_t last_epoch,
                         double within_epoch) {
  constexpr int width = 20;
  const double done = (static_cast<double>(training.epoch() - first_epoch) + within_epoch) /
                      static_cast<double>(std::max<std::int64_t>(last_epoch - first_epoch, 1));
  const std::string bar(static_cast<std::size_t>(std::clamp(done, 0.0, 1.0) * width), '#');
  std::string line = fmt::format("[{:<{}}] epoch {}/{}", bar, width, training.epoch(), last_epoch);
  if (training.epoch() == first_epoch) return line + fmt::format("  batch_loss {:.4f}", training.batch_loss());
  const auto& series = training.history().series;
  for (const char* name : {"loss", "val_loss"}) {
    const auto found = series.find(name);
    if (found != series.end() && !std::isnan(found->second.back()))
      line += fmt::format("  {} {:.4f}", name, found->second.back());
  }
  return line;
}

}  // namespace mixden::detail

#pragma once

#include "mixden/callback.hpp"
#include "timing.hpp"

namespace mixden::bench {

/// Records the seconds of each epoch but the first, which is the warm-up.
struct EpochTimer final : Callback {
  void on_epoch_end(Training&) override {
    const double now = seconds_now();
    if (last != 0) times.push_back(now - last);
    last = now;
  }

  double last = 0;
  std::vector<double> times;
};

}  // namespace mixden::bench

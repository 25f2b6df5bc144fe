#pragma once

#include "mixden/callback.hpp"
#include "timing.hpp"

namespace mixden::bench {

/// The first epoch is the warm-up, and is not counted.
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

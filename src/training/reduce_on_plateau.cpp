#include "core/fail.hpp"
#include "mixden/callbacks.hpp"

namespace mixden {

using detail::require;

ReduceOnPlateau::ReduceOnPlateau(ReduceOnPlateauOptions options) : options_(std::move(options)) {
  require(options_.factor > 0 && options_.factor < 1, "factor", options_.factor, "between 0 and 1");
  require(options_.patience > 0, "patience", options_.patience, "positive");
  require(options_.min_delta >= 0, "min_delta", options_.min_delta, "at least 0");
  require(options_.cooldown >= 0, "cooldown", options_.cooldown, "at least 0");
  require(options_.min_learning_rate >= 0, "min_learning_rate", options_.min_learning_rate, "at least 0");
}

void ReduceOnPlateau::on_begin(Training& training) {
  if (!training.is_resumed()) *this = ReduceOnPlateau(options_);
}

void ReduceOnPlateau::on_epoch_end(Training& training) {
  const double value = training.latest(options_.monitor);
  const bool is_cooling = cooling_ > 0;
  if (is_cooling) --cooling_;
  if (value < best_ - options_.min_delta) {
    best_ = value;
    waited_ = 0;
  } else if (!is_cooling && ++waited_ >= options_.patience) {
    training.optimizer().scale_learning_rate(options_.factor, options_.min_learning_rate);
    waited_ = 0;
    cooling_ = options_.cooldown;
  }
}

void ReduceOnPlateau::track(Tracker& tracker) {
  tracker.label("reduce_on_plateau");
  tracker.setting("monitor", options_.monitor);
  tracker.setting("factor", options_.factor);
  tracker.setting("patience", options_.patience);
  tracker.setting("min_delta", options_.min_delta);
  tracker.setting("cooldown", options_.cooldown);
  tracker.setting("min_learning_rate", options_.min_learning_rate);
  tracker("best", best_);
  tracker("waited", waited_);
  tracker("cooling", cooling_);
}

}  // namespace mixden

#include "core/fail.hpp"
#include "graph/node.hpp"
#include "mixden/callbacks.hpp"
#include "state/store.hpp"

namespace mixden {

using namespace detail;

namespace {

Entries copy_weights(const Model& model) {
  Entries weights;
  for (const auto& [path, parameter] : model.parameters()) {
    if (!parameter.variable().is_buffer) weights.emplace(path, Entry{copy_as_buffer(parameter)});
  }
  return weights;
}

}  // namespace

EarlyStopping::EarlyStopping(EarlyStoppingOptions options)
    : options_(std::move(options)), weights_(std::make_unique<Store>()) {
  require(options_.patience > 0, "patience", options_.patience, "positive");
  require(options_.min_delta >= 0, "min_delta", options_.min_delta, "at least 0");
}

EarlyStopping::EarlyStopping(const EarlyStopping& other)
    : Callback(other),
      options_(other.options_),
      progress_(other.progress_),
      weights_(std::make_unique<Store>(*other.weights_)) {}

EarlyStopping::~EarlyStopping() = default;

void EarlyStopping::on_begin(Training& training) {
  if (!training.is_resumed()) {
    progress_ = {};
    weights_->replace({});
  }
  if (progress_.swapped) swap_weights(training.model());
}

void EarlyStopping::on_epoch_end(Training& training) {
  const double value = training.latest(options_.monitor);
  if (value < progress_.best - options_.min_delta) {
    progress_ = {.best = value, .best_epoch = training.epoch()};
    if (options_.restore_best) weights_->replace(copy_weights(training.model()));
  } else if (++progress_.waited >= options_.patience) {
    training.finish();
  }
}

void EarlyStopping::on_end(Training& training) {
  if (training.is_complete() && !weights_->entries().empty()) swap_weights(training.model());
}

void EarlyStopping::swap_weights(const Model& model) {
  Entries present = copy_weights(model);
  for (const auto& [path, entry] : present) {
    const auto kept = weights_->entries().find(path);
    if (kept == weights_->entries().end() || describe(kept->second) != describe(entry))
      fail<FileError>("early stopping's copy of \"{}\" is damaged", path);
  }
  for (const auto& [path, parameter] : model.parameters()) {
    if (present.contains(path)) parameter.variable().values.assign(weights_->find<Parameter>(path)->variable().values);
  }
  weights_->replace(std::move(present));
  progress_.swapped = !progress_.swapped;
}

void EarlyStopping::track(Tracker& tracker) {
  tracker.label("early_stopping");
  tracker.setting("monitor", options_.monitor);
  tracker.setting("patience", options_.patience);
  tracker.setting("min_delta", options_.min_delta);
  tracker.setting("restore_best", options_.restore_best);
  tracker("best", progress_.best);
  tracker("best_epoch", progress_.best_epoch);
  tracker("waited", progress_.waited);
  tracker("swapped", progress_.swapped);
  tracker("weights", weights_);
}

}  // namespace mixden

#include "core/files.hpp"
#include "mixden/checkpoint.hpp"
#include "training/run_state.hpp"

namespace mixden {

using detail::require;

Checkpoint::Checkpoint(const std::filesystem::path& path, CheckpointOptions options)
    : path_(path), options_(std::move(options)) {
  require(options_.every_steps >= 0, "every_steps", options_.every_steps, "at least 0");
  require(options_.keep_last >= 0, "keep_last", options_.keep_last, "at least 0");
  require(!options_.best_only || options_.every_steps == 0, "every_steps", options_.every_steps,
          "0 with best_only, since epochs are what is compared");
}

void Checkpoint::on_begin(Training& training) {
  if (training.rank() == 0) detail::check_replaceable(path_);
  // A model that has not trained has no best epoch and no files, whatever this callback saw before.
  if (training.step() == 0) *this = Checkpoint(path_, options_);
  if (training.rank() == 0) remove_old();
}

void Checkpoint::on_step_end(Training& training) {
  if (options_.every_steps == 0 || training.step() % options_.every_steps != 0) return;
  check_weights(training.model());
  write(training);
}

void Checkpoint::on_epoch_end(Training& training) {
  if (options_.every_steps != 0) return;
  if (options_.best_only) {
    const double value = training.latest(options_.monitor);
    if (value >= best_) return;
    best_ = value;
  }
  write(training);
}

void Checkpoint::on_end(Training& training) {
  if (options_.best_only || saved_step_ == training.step()) return;
  check_weights(training.model());
  write(training);
}

// The callback updates its own state before saving, since that state goes into the file.
void Checkpoint::write(Training& training) {
  if (training.rank() != 0) return;
  saved_step_ = training.step();
  const auto step = static_cast<double>(saved_step_);
  if (options_.keep_last > 0) {
    std::erase(kept_, step);
    kept_.push_back(step);
  }
  save(options_.keep_last > 0 ? path_at(step) : std::filesystem::path(path_), training.model());
  remove_old();
}

void Checkpoint::remove_old() {
  for (; options_.keep_last > 0 && std::ssize(kept_) > options_.keep_last; kept_.erase(kept_.begin())) {
    std::error_code already_gone;
    std::filesystem::remove(path_at(kept_.front()), already_gone);
  }
}

std::filesystem::path Checkpoint::path_at(double step) const {
  std::filesystem::path path = path_;
  return path.replace_filename(fmt::format("{}-{:08.0f}{}", path.stem().string(), step, path.extension().string()));
}

void Checkpoint::track(Tracker& tracker) {
  tracker.label("checkpoint");
  tracker.setting("best_only", options_.best_only);
  tracker.setting("monitor", options_.monitor);
  tracker.setting("every_steps", options_.every_steps);
  tracker.setting("keep_last", options_.keep_last);
  tracker("best", best_);
  tracker("saved_step", saved_step_);
  tracker("kept", kept_);
}

}  // namespace mixden

#include "core/fail.hpp"
#include "core/json.hpp"
#include "mixden/callbacks.hpp"
#include "training/event_file.hpp"

namespace mixden {

using namespace detail;

namespace {

std::vector<std::string> tags_in(const std::string& text) {
  return as_strings(parse_json(text, "the logger's tags"), "the logger's tags");
}

}  // namespace

TensorBoard::TensorBoard(const std::filesystem::path& folder, int every_steps)
    : folder_(folder), every_steps_(every_steps) {
  require(every_steps >= 0, "every_steps", every_steps, "at least 0");
}

// A checkpoint may fall between two points of one step. The reader can only forget whole steps, so that step is
// forgotten too and its earlier points are written again.
void TensorBoard::on_begin(Training& training) {
  const bool is_within_step = last_step_ == training.step();
  const bool may_repeat_step = is_within_step || training.is_resumed();
  file_ = nullptr;
  if (training.rank() == 0)
    file_ = std::make_shared<File>(open_event_file(folder_, training.step() + (may_repeat_step ? 0 : 1)));
  if (!is_within_step) {
    last_step_ = -1;
    return;
  }
  const std::vector<std::string> tags = tags_in(last_tags_);
  for (std::size_t k = 0; file_ && k < tags.size() && k < last_values_.size(); ++k)
    write_scalar(*file_, last_step_, tags[k], last_values_[k]);
}

void TensorBoard::on_step_end(Training& training) {
  if (every_steps_ > 0 && training.step() % every_steps_ == 0)
    log(training.step(), "batch_loss", training.batch_loss());
}

void TensorBoard::on_epoch_end(Training& training) {
  for (const auto& [name, values] : training.history().series) {
    if (!std::isnan(values.back())) log(training.step(), name, values.back());
  }
}

void TensorBoard::log(std::int64_t step, const std::string& tag, double value) {
  std::vector<std::string> tags;
  if (std::exchange(last_step_, step) == step) {
    tags = tags_in(last_tags_);
  } else {
    last_values_.clear();
  }
  tags.push_back(tag);
  last_tags_ = dump_json(tags);
  last_values_.push_back(value);
  if (file_) write_scalar(*file_, step, tag, value);
}

void TensorBoard::track(Tracker& tracker) {
  tracker.label("tensorboard");
  tracker.setting("every_steps", every_steps_);
  tracker("last_step", last_step_);
  tracker("last_tags", last_tags_);
  tracker("last_values", last_values_);
}

}  // namespace mixden

#include <fcntl.h>
#include <fmt/core.h>

#include "core/files.hpp"
#include "core/text.hpp"
#include "mixden/callbacks.hpp"

namespace mixden {
namespace {

std::string line_of(const History& history, std::size_t epoch) {
  std::string line = std::to_string(epoch + 1);
  for (const auto& [name, values] : history.series)
    line += std::isnan(values[epoch]) ? "," : fmt::format(",{}", values[epoch]);
  return line + "\n";
}

}  // namespace

void CsvLogger::on_begin(Training& training) {
  if (training.rank() == 0) detail::check_replaceable(path_);
  columns_ = 0;
}

// A run first writes the whole history anew, which drops the lines that came after its checkpoint.
void CsvLogger::on_epoch_end(Training& training) {
  if (training.rank() != 0) return;
  const History& history = training.history();
  if (columns_ != history.series.size()) return rewrite(history);
  detail::File(path_, O_WRONLY | O_APPEND | O_CREAT).write(line_of(history, history.epochs() - 1));
}

void CsvLogger::rewrite(const History& history) {
  std::string text = "epoch";
  for (const auto& [name, values] : history.series) text += fmt::format(",{}", detail::csv_field(name));
  text += "\n";
  for (std::size_t epoch = 0; epoch < history.epochs(); ++epoch) text += line_of(history, epoch);
  detail::replace_file(path_, text);
  columns_ = history.series.size();
}

void CsvLogger::track(Tracker& tracker) { tracker.label("csv_logger"); }

}  // namespace mixden

#include "runtime/steps.hpp"

#include <cmath>

namespace mixden::detail {
namespace {

bool holds_only_padding(const Node& input, const Rows& table, std::size_t row, int step) {
  const std::optional<double>& mark = input_options(input).padding;
  if (!mark) return false;
  const double padding = *mark;
  // A padding such as 0.1 must be found in tables of either precision.
  const bool narrow = table.dtype() == float32 || input.dtype == float32;
  for (int k = 0; k < input.size; ++k) {
    const double value = table(row, step * input.size + k);
    const bool same = narrow ? static_cast<float>(value) == static_cast<float>(padding) : value == padding;
    if (!same && !(std::isnan(value) && std::isnan(padding))) return false;
  }
  return true;
}

}  // namespace

Steps::Steps(std::span<const Tensor> inputs, std::span<const Feed> feeds) : inputs_(inputs), feeds_(feeds) {
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (input_options(inputs[k].node()).is_sequence) count_ = feeds[k].table.width() / inputs[k].size();
  }
}

bool Steps::is_padding(std::size_t row, int step) const {
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    if (holds_only_padding(inputs_[k].node(), feeds_[k].table, row, step)) return true;
  }
  return false;
}

std::vector<std::size_t> Steps::starts(const Batch& batch) const {
  std::vector<std::size_t> result(batch.rows + 1);
  for (std::size_t r = 0; r < batch.rows; ++r) {
    result[r + 1] = result[r];
    for (int step = 0; step < count_; ++step)
      result[r + 1] += is_padding(batch.order ? batch.order[r] : r, step) ? 0 : 1;
  }
  return result;
}

void check_feeds(std::span<const Tensor> inputs, std::span<const Feed> feeds) {
  const Steps steps(inputs, feeds);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const Node& input = inputs[k].node();
    if (!input_options(input).is_sequence) {
      check_values(feeds[k], input.dtype);
      continue;
    }
    for (std::size_t row = 0; row < feeds[k].table.rows(); ++row) {
      for (int step = 0; step < steps.count(); ++step) {
        if (steps.is_padding(row, step)) continue;
        for (int i = 0; i < input.size; ++i) check_value(feeds[k], row, step * input.size + i, input.dtype);
      }
    }
  }
}

}  // namespace mixden::detail

#include "data/window_order.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "mixden/random.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t pieces_in_a_window = 1024;
/// A slot must fit in 32 bits.
constexpr std::size_t most_window_rows = std::size_t{1} << 31U;

}  // namespace

WindowOrder::WindowOrder(const std::vector<bool>& is_training, std::size_t window_rows,
                         std::optional<std::uint64_t> seed)
    : is_training_(is_training),
      piece_rows_(std::max<std::size_t>(1, std::min(window_rows, most_window_rows) / pieces_in_a_window)),
      seed_(seed),
      counts_((is_training.size() + piece_rows_ - 1) / piece_rows_) {
  for (std::size_t row = 0; row < is_training.size(); ++row) counts_[row / piece_rows_] += is_training[row] ? 1 : 0;
  const std::size_t pieces = std::clamp<std::size_t>(window_rows, 1, most_window_rows) / piece_rows_;
  windows_ = (counts_.size() + pieces - 1) / pieces;
}

// The pieces are spread evenly over the windows, since a small last window would mix badly.
std::vector<std::size_t> WindowOrder::pieces_of(std::size_t window) const {
  std::vector<std::size_t> pieces;
  for (std::size_t k = counts_.size() * window / windows_; k < counts_.size() * (window + 1) / windows_; ++k)
    pieces.push_back(deal_[k]);
  std::ranges::sort(pieces);
  return pieces;
}

WindowOrder::Window WindowOrder::window_at(std::int64_t epoch, std::size_t position) {
  const std::uint64_t key = mix(mix(seed_.value_or(0), "windows"), epoch);
  if (epoch != epoch_) {
    epoch_ = epoch;
    if (seed_) deal_ = Permutation(counts_.size(), key);
    ends_.clear();
    for (std::size_t end = 0; ends_.size() < windows_; ends_.push_back(end)) {
      for (const std::size_t piece : pieces_of(ends_.size())) end += counts_[piece];
    }
  }
  const std::size_t index = std::ranges::upper_bound(ends_, position) - ends_.begin();
  Window window{pieces_of(index), {}, index == 0 ? 0 : ends_[index - 1]};
  window.slots.reserve(ends_[index] - window.first);
  for (std::size_t k = 0; k < window.pieces.size(); ++k) {
    const std::size_t first = window.pieces[k] * piece_rows_;
    for (std::size_t row = first; row < std::min(first + piece_rows_, is_training_.size()); ++row) {
      if (is_training_[row]) window.slots.push_back(k * piece_rows_ + row - first);
    }
  }
  Generator generator{mix(key, index)};
  for (std::size_t left = window.slots.size(); seed_ && left > 1; --left)
    std::swap(window.slots[left - 1], window.slots[generator.below(left)]);
  return window;
}

}  // namespace mixden::detail

#include "training/dataset.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "mixden/cluster.hpp"

namespace mixden::detail {

Share Share::of(std::size_t count, Cluster* cluster) {
  if (!cluster) return {0, count, count};
  std::vector<double> counts(cluster->size());
  counts[cluster->rank()] = static_cast<double>(count);
  cluster->sum(counts);
  Share share{.count = count};
  for (int rank = 0; rank < cluster->size(); ++rank) {
    if (rank == cluster->rank()) share.first = share.total;
    share.total += static_cast<std::size_t>(counts[rank]);
  }
  return share;
}

void Selection::clear() {
  order.clear();
  positions.clear();
  numbers.clear();
}

void Selection::add(std::size_t at, std::size_t position, std::size_t number) {
  order.push_back(at);
  positions.push_back(position);
  numbers.push_back(number);
}

Batch Selection::batch(std::uint64_t noise_key) const {
  const bool is_whole = positions.empty() || positions.back() + 1 == positions.size();
  return {.feeds = feeds,
          .rows = order.size(),
          .order = order.data(),
          .noise_key = noise_key,
          .positions = is_whole ? nullptr : positions.data(),
          .numbers = numbers.data()};
}

Dataset::Dataset(Share share, const FitOptions& options)
    : share_(share),
      split_(share.total, options.validation_split, options.validate_on_tail || !options.shuffle, options.seed) {}

HeldRows::HeldRows(std::vector<Feed> feeds, Share share, const FitOptions& options, std::shared_ptr<const void> owner,
                   bool validates_all)
    : Dataset(share, options),
      feeds_(std::move(feeds)),
      owner_(std::move(owner)),
      validates_all_(validates_all),
      seed_(options.seed),
      shuffles_(options.shuffle) {}

template <class RowAt>
void HeldRows::select(std::size_t count, RowAt row_at, Selection& selection) const {
  selection.clear();
  selection.feeds = feeds_;
  for (std::size_t position = 0; position < count; ++position) {
    if (const std::size_t row = row_at(position); share().holds(row)) selection.add(row - share().first, position, row);
  }
}

void HeldRows::select_training(std::int64_t epoch, std::size_t first, std::size_t count, Selection& selection) {
  if (shuffles_ && epoch != shuffled_epoch_) {
    shuffle_ = Permutation(split().training_rows(), mix(mix(seed_, "order"), epoch));
    shuffled_epoch_ = epoch;
  }
  select(count, [&](std::size_t r) { return split().training_row(shuffle_[first + r]); }, selection);
}

bool HeldRows::select_validation(std::size_t block, Selection& selection) {
  constexpr std::size_t block_rows = 16384;
  const std::size_t first = block * block_rows;
  const std::size_t rows = validates_all_ ? share().total : split().validation_rows();
  if (first >= rows) return false;
  const auto row_at = [&](std::size_t r) { return validates_all_ ? first + r : split().validation_row(first + r); };
  select(std::min(block_rows, rows - first), row_at, selection);
  return true;
}

void MadeRows::select_training(std::int64_t epoch, std::size_t first, std::size_t count, Selection& selection) {
  feeds_ = make_(epoch, first, count);
  selection.clear();
  selection.feeds = feeds_;
  for (std::size_t row = 0; row < count; ++row) selection.add(row, row, first + row);
}

}  // namespace mixden::detail

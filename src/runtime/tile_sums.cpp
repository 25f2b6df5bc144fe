#include "runtime/tile_sums.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/float_mode.hpp"

namespace mixden::detail {

TileSums::TileSums(const Plan& plan, int threads, std::span<void* const> results)
    : plan_(plan), results_(results), large_(plan, threads), spares_(threads) {
  Copy whole;
  for (std::size_t k = 0; k < plan.storages.size(); ++k) {
    const Storage& storage = plan.storages[k];
    const bool is_product = storage.kind == Storage::Kind::product_sum;
    if (!is_product && storage.kind != Storage::Kind::accumulator) continue;
    sums_.push_back({k, storage.dtype, storage.size, is_product, large_.holds(k)});
    whole.addresses.push_back(results[k]);
  }
  shards_.push_back({{}, std::move(whole), std::vector<RowLog>(plan.row_sums.size())});
  for (const RowSum& sum : plan.row_sums)
    sparse_.emplace_back(plan.storages[sum.table].dtype, plan.storages[sum.table].size, sum.width);
}

const SparseRows* TileSums::sparse(int storage) const {
  const auto sum = std::ranges::find(plan_.row_sums, storage, &RowSum::table);
  return sum == plan_.row_sums.end() ? nullptr : &sparse_[sum - plan_.row_sums.begin()];
}

std::size_t TileSums::begin(std::size_t rows, std::size_t wanted) {
  // Most batches are like the last. Writing nothing then leaves this object in the other cores' caches.
  if (rows == rows_ && wanted == wanted_) return shard_count_;
  // If an allocation throws, the next batch must not match.
  rows_ = SIZE_MAX;
  keeps_ = large_.prepare(rows);
  shard_count_ = 0;
  merges_.clear();
  if (rows > 0) cut({0, (rows + tile_rows - 1) / tile_rows}, wanted);
  rows_ = rows;
  wanted_ = wanted;
  return shard_count_;
}

void TileSums::cut(Tiles tiles, std::size_t wanted) {
  const std::size_t first = shard_count_;
  if (wanted <= 1 || tiles.count() == 1) {
    if (shards_.size() == first) shards_.push_back({{}, {}, std::vector<RowLog>(sparse_.size())});
    shards_[first].tiles = tiles;
    allocate(shards_[shard_count_++].copy);
    return;
  }
  const auto [left, right] = tiles.halves();
  cut(left, (wanted + 1) / 2);
  const std::size_t second = shard_count_;
  cut(right, (wanted + 1) / 2);
  merges_.emplace_back(first, second);
}

void TileSums::allocate(Copy& copy) const {
  copy.addresses.resize(sums_.size());
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    if (!copy.addresses[k] && is_in_tree(sums_[k]))
      copy.addresses[k] = copy.buffers.emplace_back(sums_[k].dtype, sums_[k].size).data();
  }
}

TileSums::Copy& TileSums::spare(int worker, std::size_t depth) {
  if (spares_[worker].size() <= depth) spares_[worker].resize(depth + 1);
  allocate(spares_[worker][depth]);
  return spares_[worker][depth];
}

Tile::Summing TileSums::direct(std::size_t tile, Copy& products, Copy& others, std::span<void*> addresses) {
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    const Sum& sum = sums_[k];
    addresses[sum.storage] = (sum.is_product ? products : others).addresses[k];
    if (!sum.is_product) std::memset(addresses[sum.storage], 0, sum.size * bytes_of(sum.dtype));
  }
  if (keeps_) large_.direct(tile, addresses);
  return {.adds = &products != &others, .keeps = keeps_};
}

void TileSums::merge(Copy& into, const Copy& other, Threads::Part part, bool with_products) const {
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    const Sum& sum = sums_[k];
    if (!is_in_tree(sum) || (sum.is_product && !with_products)) continue;
    const auto [first, count] = part.of(sum.size, k);
    const auto at = [skip = first * bytes_of(sum.dtype)](void* address) -> void* {
      return static_cast<std::byte*>(address) + skip;
    };
    const std::array table{at(into.addresses[k]), at(other.addresses[k]), at(into.addresses[k])};
    map_kernel(Map::add, sum.dtype)({table.data(), 1, 2, 1, count});
  }
}

void TileSums::finish(Threads& threads, bool flush_subnormals) {
  std::size_t elements = 0;
  for (const Sum& sum : sums_) {
    if (rows_ == 0) std::memset(results_[sum.storage], 0, sum.size * bytes_of(sum.dtype));
    if (is_in_tree(sum)) elements += sum.size;
  }
  threads.for_each(keeps_ ? large_.blocks() : 0, [&](std::size_t block, int worker) {
    const FloatMode mode(flush_subnormals);
    large_.add_up(block, worker, results_);
  });
  threads.for_parts(elements * merges_.size(), [&](Threads::Part part) {
    const FloatMode mode(flush_subnormals);
    for (const auto& [first, second] : merges_) merge(shards_[first].copy, shards_[second].copy, part, true);
  });
  for (std::size_t k = 0; k < sparse_.size(); ++k) {
    logs_.clear();
    for (std::size_t shard = 0; shard < shard_count_; ++shard) logs_.push_back(&shards_[shard].logs[k]);
    sparse_[k].add_up(logs_, results_[plan_.row_sums[k].table]);
  }
}

}  // namespace mixden::detail

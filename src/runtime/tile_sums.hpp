#pragma once

#include <deque>
#include <span>
#include <vector>

#include "graph/plan.hpp"
#include "graph/sparse_rows.hpp"
#include "runtime/large_sums.hpp"
#include "runtime/threads.hpp"
#include "runtime/tile.hpp"

namespace mixden::detail {

/// A plan's sums over the rows of a batch.
///
/// Each tile's sums are added in a tree that halves the tiles again and again, and so depends on the number of rows
/// alone. A shard, which one thread takes, is a branch of that tree. So the number of shards may follow the number of
/// threads, and changes no bit.
class TileSums {
 public:
  /// `results` has the address of each storage, and must outlive this object.
  TileSums(const Plan& plan, int threads, std::span<void* const> results);

  bool empty() const { return sums_.empty() && sparse_.empty(); }
  /// Null unless the storage is the table of one of the plan's `row_sums`.
  const SparseRows* sparse(int storage) const;

  /// Begins a batch, cut into at most `wanted` shards, rounded up to a power of two. Gives their number.
  std::size_t begin(std::size_t rows, std::size_t wanted);

  /// Calls `run_tile(tile, summing)` for each tile of a shard, after pointing `addresses` at where that tile's sums go.
  template <class RunTile>
  void run_shard(std::size_t shard, int worker, std::span<void*> addresses, const RunTile& run_tile) {
    Shard& own = shards_[shard];
    for (std::size_t k = 0; k < own.logs.size(); ++k) {
      own.logs[k].rows.clear();
      addresses[plan_.row_sums[k].log] = &own.logs[k];
    }
    const auto add = [&](const auto& self, Tiles tiles, Copy& into, std::size_t depth) -> void {
      if (tiles.count() == 1) return run_tile(tiles.first, direct(tiles.first, into, into, addresses));
      const auto [left, right] = tiles.halves();
      self(self, left, into, depth);
      Copy& other = spare(worker, depth);
      // A right branch of one tile adds its products straight to the left branch's, which saves their merge.
      const bool is_single = right.count() == 1;
      is_single ? run_tile(right.first, direct(right.first, into, other, addresses))
                : self(self, right, other, depth + 1);
      merge(into, other, {0, 1}, !is_single);
    };
    add(add, own.tiles, own.copy, 0);
  }

  /// Leaves the sums of the whole batch at the results' addresses.
  void finish(Threads& threads, bool flush_subnormals);

 private:
  struct Tiles {
    std::size_t first;
    std::size_t end;

    std::size_t count() const { return end - first; }
    std::pair<Tiles, Tiles> halves() const { return {{first, end - count() / 2}, {end - count() / 2, end}}; }
  };

  struct Sum {
    std::size_t storage;
    DType dtype;
    std::size_t size;
    bool is_product;
    bool is_large;
  };

  /// Memory for one partial result of each of `sums_`. An address is null until it is needed.
  struct Copy {
    std::vector<void*> addresses;
    std::vector<Buffer> buffers{};
  };

  struct Shard {
    Tiles tiles;
    Copy copy;
    std::vector<RowLog> logs;
  };

  bool is_in_tree(const Sum& sum) const { return !(sum.is_large && keeps_); }
  void cut(Tiles tiles, std::size_t wanted);
  void allocate(Copy& copy) const;
  Copy& spare(int worker, std::size_t depth);
  /// Points `addresses` at `products` for a tile's product sums, and at `others`, zeroed, for its other sums. If the
  /// two copies differ, the tile is to add to what `products` holds.
  Tile::Summing direct(std::size_t tile, Copy& products, Copy& others, std::span<void*> addresses);
  void merge(Copy& into, const Copy& other, Threads::Part part, bool with_products) const;

  const Plan& plan_;
  std::span<void* const> results_;
  LargeSums large_;
  std::vector<Sum> sums_;
  std::vector<SparseRows> sparse_;

  std::size_t rows_ = SIZE_MAX;
  std::size_t wanted_ = 0;
  /// Whether `large_` adds up the large sums of this batch.
  bool keeps_ = false;
  /// The first shard's copy is the results themselves. Those past `shard_count_` are left from earlier batches.
  std::deque<Shard> shards_;
  std::size_t shard_count_ = 0;
  /// Pairs of shards, in the order in which the second is added to the first.
  std::vector<std::pair<std::size_t, std::size_t>> merges_;
  /// For each worker, a copy for each level of the tree within a shard.
  std::vector<std::deque<Copy>> spares_;
  std::vector<const RowLog*> logs_;
};

}  // namespace mixden::detail

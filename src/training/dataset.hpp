#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "data/split.hpp"
#include "mixden/fit.hpp"
#include "runtime/executor.hpp"

namespace mixden::detail {

/// The rows that this rank has. Rows are numbered through all ranks' shares, in the order of the ranks.
struct Share {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t total = 0;

  /// The share of a rank with `count` rows. With a cluster, all ranks must call this together.
  static Share of(std::size_t count, Cluster* cluster);
  bool holds(std::size_t row) const { return row - first < count; }
};

/// This rank's part of a batch.
struct Selection {
  std::span<const Feed> feeds;
  /// For each row: its index in the feeds, its position in the whole batch, and its number among all ranks' rows.
  std::vector<std::size_t> order;
  std::vector<std::size_t> positions;
  std::vector<std::size_t> numbers;

  void clear();
  void add(std::size_t at, std::size_t position, std::size_t number);
  Batch batch(std::uint64_t noise_key) const;
};

/// Checked rows, split for validation, and their order in each epoch. The order does not depend on the ranks.
class Dataset {
 public:
  /// Gets tables of consecutive rows, and the number of the first.
  using Visit = std::function<void(std::span<const Feed> feeds, std::size_t first)>;

  Dataset(Share share, const FitOptions& options);
  virtual ~Dataset() = default;

  const Share& share() const { return share_; }
  const Split& split() const { return split_; }

  /// Selects `count` training rows of an epoch, from the position `first` on.
  virtual void select_training(std::int64_t epoch, std::size_t first, std::size_t count, Selection& selection) = 0;
  /// Selects one block of the validation rows. Gives false past the last block.
  virtual bool select_validation(std::size_t block, Selection& selection) = 0;
  virtual void visit(const Visit& visit) = 0;
  /// How many rows are shuffled at a time; 0 if all are.
  virtual std::size_t window_rows() const { return 0; }

 private:
  Share share_;
  Split split_;
};

/// Rows in the caller's memory.
class HeldRows final : public Dataset {
 public:
  /// `owner` keeps the tables alive, if the caller does not. With `validates_all`, every row is for validation.
  HeldRows(std::vector<Feed> feeds, Share share, const FitOptions& options, std::shared_ptr<const void> owner = {},
           bool validates_all = false);

  void select_training(std::int64_t epoch, std::size_t first, std::size_t count, Selection& selection) override;
  bool select_validation(std::size_t block, Selection& selection) override;
  void visit(const Visit& visit) override { visit(feeds_, share().first); }

 private:
  template <class RowAt>
  void select(std::size_t count, RowAt row_at, Selection& selection) const;

  std::vector<Feed> feeds_;
  std::shared_ptr<const void> owner_;
  bool validates_all_;
  std::uint64_t seed_;
  bool shuffles_;
  std::int64_t shuffled_epoch_ = -1;
  Permutation shuffle_;
};

/// Rows that are made for each batch. All of them train, and `visit` finds none, since none is stored.
class MadeRows final : public Dataset {
 public:
  using Make = std::function<std::vector<Feed>(std::int64_t epoch, std::size_t first, std::size_t count)>;

  MadeRows(std::size_t rows, const FitOptions& options, Make make)
      : Dataset({0, rows, rows}, options), make_(std::move(make)) {}

  void select_training(std::int64_t epoch, std::size_t first, std::size_t count, Selection& selection) override;
  bool select_validation(std::size_t /*block*/, Selection& /*selection*/) override { return false; }
  void visit(const Visit& /*visit*/) override {}

 private:
  Make make_;
  std::vector<Feed> feeds_;
};

}  // namespace mixden::detail

#pragma once

#include <array>
#include <span>
#include <vector>

#include "runtime/steps.hpp"
#include "runtime/tile.hpp"

namespace mixden::detail {

/// Takes a tile of sequences through a plan, step by step. Padding is never computed: the longest sequences get the
/// first lanes, and the tile narrows as the others end.
///
/// For gradients, a first pass computes and records the states. The whole plan then runs from the last step to the
/// first. The results of the first pass's products are kept too, for as many steps as a fixed amount of memory holds.
class Scan {
 public:
  Scan(const Plan& plan, Tile& tile);

  struct Job {
    const Batch& batch;
    const Steps& steps;
    /// `Steps::starts`, if the batch has results.
    std::span<const std::size_t> starts;
    std::size_t first;
    std::size_t rows;
    std::span<void* const> storages;
  };
  void run(const Job& job);

 private:
  struct Lane {
    /// The sequence's position in the batch.
    std::size_t position;
    /// The sequence's row in the tables.
    std::size_t row;
    /// The steps that are not padding.
    std::vector<int> steps;
  };

  void assign_lanes(const Job& job);
  /// Takes each sequence that is long enough through its step number `index`.
  void take_step(const Job& job, std::size_t index, bool states_only);
  void gather(const Job& job, std::size_t index, std::size_t lanes);
  void scatter(const Job& job, std::size_t index, std::size_t lanes) const;

  const Plan& plan_;
  Tile& tile_;
  bool has_gradients_ = false;
  int last_forward_store_ = -1;
  std::array<Lane, tile_rows> lanes_{};
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
  /// One buffer for each carry. With gradients, a forward carry's holds its value before every step.
  std::vector<Buffer> states_;
  /// A `Tile::Step::record` for each of the first `recorded_steps_`.
  Buffer records_;
  std::size_t recorded_steps_ = 0;
  std::vector<void*> loads_;
  std::vector<void*> stores_;
};

}  // namespace mixden::detail

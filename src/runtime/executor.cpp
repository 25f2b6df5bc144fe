#include "runtime/executor.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>

#include "graph/interpreter.hpp"
#include "graph/plan.hpp"
#include "graph/sparse_rows.hpp"
#include "kernels/sparse_products.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/interruption.hpp"
#include "runtime/scan.hpp"
#include "runtime/single_row.hpp"
#include "runtime/threads.hpp"
#include "runtime/tile.hpp"

namespace mixden::detail {
namespace {

/// The least work, in multiply-adds, that is worth handing to another thread: about 10 µs.
constexpr double shard_cost = 4e5;
/// Each shard has its own copy of every sum over rows, which costs memory and a pass to add up.
constexpr std::size_t most_summing_shards = 8;
/// Fewer rows do not repay the copy of a sum beyond the second, or the packing of a kernel.
constexpr std::size_t rows_to_repay_a_copy = 128;

/// A batch is cut into shards of whole tiles, and threads take shards. Where rows are summed, the cut depends on the
/// plan and the number of rows alone, and the shards' sums are added in order, so the bits do not depend on the
/// threads.
class TiledExecutor final : public Executor {
 public:
  TiledExecutor(std::shared_ptr<const Plan> plan, Options options)
      : plan_(std::move(plan)),
        options_(options),
        threads_(options.threads),
        tiles_(threads_.count()),
        scans_(has_sequences(plan_->inputs) ? threads_.count() : 0) {
    std::vector<void*>& addresses = shards_.emplace_back();
    for (const Storage& storage : plan_->storages) {
      if (storage.kind == Storage::Kind::accumulator) accumulators_.push_back(addresses.size());
      if (storage.kind != Storage::Kind::fixed) {
        addresses.push_back(storage.kind == Storage::Kind::packed ? nullptr : allocate(storage));
        continue;
      }
      const Node& source = storage.source.node();
      addresses.push_back(const_cast<void*>(source.variable ? source.variable->values.data() : source.values->data()));
    }
    for (const RowSum& sum : plan_->row_sums)
      row_sums_.emplace_back(plan_->storages[sum.table].dtype, plan_->storages[sum.table].size, sum.width);
  }

  std::unique_ptr<Executor> clone() const override { return std::make_unique<TiledExecutor>(plan_, options_); }

  void run(const Batch& batch) override {
    const FloatMode mode(options_.flush_subnormals);
    for (const SharedStep& step : plan_->prologue) compute(step);
    if (batch.rows == 1 && suits_single_row_) {
      prepare_single_row();
      return single_row_->run(batch, shards_[0]);
    }
    const std::size_t tiles = (batch.rows + tile_rows - 1) / tile_rows;
    if (!scans_.empty()) {
      steps_ = Steps(plan_->inputs, batch.feeds);
      if (!batch.results.empty()) result_starts_ = steps_.starts(batch);
    }
    const std::size_t shards = count_shards(batch.rows * steps_.count(), tiles);
    while (has_sums() && shards_.size() < shards) add_shard();
    if (!plan_->packings.empty()) pack_kernels(batch.rows * steps_.count() > rows_to_repay_a_copy);
    if (shards == 1) {
      run_shard(batch, 0, tiles, 0, 0);
    } else {
      threads_.for_each(shards, [&](std::size_t shard, int worker) {
        const FloatMode task_mode(options_.flush_subnormals);
        run_shard(batch, tiles * shard / shards, tiles * (shard + 1) / shards, has_sums() ? shard : 0, worker);
      });
      add_up(shards);
    }
    add_up_rows(shards);
    for (const SharedStep& step : plan_->epilogue) compute(step);
  }

  std::size_t result_rows(const Batch& batch) const override {
    return scans_.empty() ? batch.rows : Steps(plan_->inputs, batch.feeds).starts(batch).back();
  }

  Threads& threads() override { return threads_; }

  void prepare_single_row() override {
    if (!single_row_ && suits_single_row_) single_row_ = std::make_unique<SingleRow>(*plan_);
  }

  const void* shared_output(std::size_t index) const override { return address(plan_->output_slots[index]); }

  const SparseRows* sparse_output(std::size_t index) const override {
    const int storage = plan_->output_slots[index].storage;
    const auto sum = std::ranges::find(plan_->row_sums, storage, &RowSum::table);
    if (sum == plan_->row_sums.end() || std::cmp_not_equal(plan_->outputs[index].size(), plan_->storages[storage].size))
      return nullptr;
    return &row_sums_[sum - plan_->row_sums.begin()];
  }

 private:
  bool has_sums() const { return !accumulators_.empty() || !row_sums_.empty(); }

  void* allocate(const Storage& storage) {
    if (storage.kind == Storage::Kind::row_log) return &row_logs_.emplace_back();
    return buffers_.emplace_back(storage.dtype, storage.size).data();
  }

  void* address(Slot slot, std::size_t shard = 0) const {
    return static_cast<std::byte*>(shards_[shard][slot.storage]) +
           slot.offset * bytes_of(plan_->storages[slot.storage].dtype);
  }

  std::size_t count_shards(std::size_t rows, std::size_t tiles) const {
    const auto worthwhile = static_cast<std::size_t>(plan_->cost * static_cast<double>(rows) / shard_cost);
    const std::size_t shards = std::max<std::size_t>(1, std::min(worthwhile, tiles));
    // Without sums the cut changes no bits. Threads take shards as they come free, but each costs some contention.
    constexpr std::size_t shards_for_a_thread = 32;
    if (!has_sums()) return std::min(shards, shards_for_a_thread * threads_.count());
    // A power of two divides evenly among the usual numbers of threads.
    return std::bit_floor(
        std::min(shards, std::clamp<std::size_t>(rows / rows_to_repay_a_copy, 2, most_summing_shards)));
  }

  void pack_kernels(bool wanted) {
    while (wanted && packed_.size() < plan_->packings.size())
      packed_.push_back(allocate(plan_->storages[plan_->packings[packed_.size()].storage]));
    for (std::vector<void*>& addresses : shards_) {
      for (std::size_t k = 0; k < packed_.size(); ++k)
        addresses[plan_->packings[k].storage] = wanted ? packed_[k] : nullptr;
    }
    threads_.for_each(wanted ? packed_.size() : 0, [&](std::size_t k, int) {
      const Packing& packing = plan_->packings[k];
      const void* kernel = address(packing.kernel);
      if (packing.sparse)
        return packing.sparse->pack(kernel, packing.inputs, packing.outputs, packing.transposed, packed_[k]);
      products(plan_->storages[packing.storage].dtype).pack(kernel, packing.inputs, packing.outputs, packed_[k]);
    });
  }

  void add_shard() {
    std::vector<void*> addresses = shards_[0];
    for (const std::size_t index : accumulators_) addresses[index] = allocate(plan_->storages[index]);
    for (const RowSum& sum : plan_->row_sums) addresses[sum.log] = allocate(plan_->storages[sum.log]);
    shards_.push_back(std::move(addresses));
  }

  void run_shard(const Batch& batch, std::size_t first_tile, std::size_t end_tile, std::size_t shard, int worker) {
    if (!tiles_[worker]) tiles_[worker] = std::make_unique<Tile>(*plan_);
    if (!scans_.empty() && !scans_[worker]) scans_[worker] = std::make_unique<Scan>(*plan_, *tiles_[worker]);
    for (const std::size_t index : accumulators_) {
      const Storage& storage = plan_->storages[index];
      std::fill_n(static_cast<std::byte*>(shards_[shard][index]), storage.size * bytes_of(storage.dtype) + vector_bytes,
                  std::byte{});
    }
    for (const RowSum& sum : plan_->row_sums) static_cast<RowLog*>(shards_[shard][sum.log])->rows.clear();
    for (std::size_t first = first_tile * tile_rows; first < end_tile * tile_rows; first += tile_rows) {
      Interruptible::check();
      const std::size_t rows = std::min<std::size_t>(tile_rows, batch.rows - first);
      if (scans_.empty()) {
        tiles_[worker]->run(batch, first, rows, shards_[shard]);
      } else {
        scans_[worker]->run({batch, steps_, result_starts_, first, rows, shards_[shard]});
      }
    }
  }

  void add_up(std::size_t shards) {
    std::size_t elements = 0;
    for (const std::size_t index : accumulators_) elements += plan_->storages[index].size;
    threads_.for_parts(elements, [&](Threads::Part part) {
      const FloatMode task_mode(options_.flush_subnormals);
      for (const std::size_t index : accumulators_) {
        const Storage& storage = plan_->storages[index];
        const auto [first, count] = part.of(storage.size);
        std::array<void*, most_summing_shards + 1> table{};
        for (std::size_t shard = 0; shard < shards; ++shard)
          table[shard] = address({static_cast<int>(index), first}, shard);
        table[shards] = table[0];
        reductions(storage.dtype).sum({table.data(), 1, static_cast<int>(shards), 1, count});
      }
    });
  }

  void add_up_rows(std::size_t shards) {
    for (std::size_t k = 0; k < row_sums_.size(); ++k) {
      const RowSum& sum = plan_->row_sums[k];
      std::array<const RowLog*, most_summing_shards> logs{};
      for (std::size_t shard = 0; shard < shards; ++shard) logs[shard] = static_cast<RowLog*>(shards_[shard][sum.log]);
      row_sums_[k].add_up({logs.data(), shards}, shards_[0][sum.table]);
    }
  }

  void compute(const SharedStep& step) {
    const Node& node = step.tensor.node();
    operands_.clear();
    for (const Slot slot : step.inputs) operands_.push_back(address(slot));
    void* output = address(step.output);
    if (step.kernel) {
      operands_.push_back(output);
      step.kernel({operands_.data(), 1, static_cast<int>(step.inputs.size()), 1, step.count});
    } else {
      interpret(node, {operands_.data(), operands_.size()}, output, 1);
    }
  }

  std::shared_ptr<const Plan> plan_;
  Options options_;
  Threads threads_;
  std::vector<std::unique_ptr<Tile>> tiles_;
  /// Empty unless rows are sequences.
  std::vector<std::unique_ptr<Scan>> scans_;
  Steps steps_;
  std::vector<std::size_t> result_starts_;
  bool suits_single_row_ = SingleRow::suits(*plan_);
  std::unique_ptr<SingleRow> single_row_;
  std::vector<Buffer> buffers_;
  /// For each shard, the address of each storage. They differ only in the accumulators and the logs.
  std::vector<std::vector<void*>> shards_;
  std::vector<std::size_t> accumulators_;
  std::deque<RowLog> row_logs_;
  std::vector<SparseRows> row_sums_;
  std::vector<void*> packed_;
  std::vector<void*> operands_;
};

}  // namespace

std::unique_ptr<Executor> Executor::create(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                                           Options options) {
  return std::make_unique<TiledExecutor>(std::make_shared<Plan>(lower(inputs, outputs)), options);
}

}  // namespace mixden::detail

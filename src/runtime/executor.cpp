#include "runtime/executor.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "graph/plan.hpp"
#include "kernels/sparse_products.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/interruption.hpp"
#include "runtime/scan.hpp"
#include "runtime/single_row.hpp"
#include "runtime/threads.hpp"
#include "runtime/tile.hpp"
#include "runtime/tile_sums.hpp"

namespace mixden::detail {
namespace {

/// The least work, in multiply-adds, that is worth handing to another thread: about 10 µs.
constexpr double shard_cost = 4e5;
/// Up to this many rows do not repay the packing of a weight matrix.
constexpr std::size_t rows_to_repay_packing = 128;

/// A batch is cut into shards of whole tiles, and threads take shards.
class TiledExecutor final : public Executor {
 public:
  TiledExecutor(std::shared_ptr<const Plan> plan, Options options)
      : plan_(std::move(plan)),
        options_(options),
        threads_(options.threads),
        workers_(threads_.count()),
        addresses_(allocate_storages()),
        sums_(*plan_, threads_.count(), addresses_),
        prologue_(operands_of(plan_->prologue)),
        epilogue_(operands_of(plan_->epilogue)) {}

  std::unique_ptr<Executor> clone() const override { return std::make_unique<TiledExecutor>(plan_, options_); }

  void run(const Batch& batch) override {
    const FloatMode mode(options_.flush_subnormals);
    compute(plan_->prologue, prologue_.data());
    if (batch.rows == 1 && suits_single_row_) {
      prepare_single_row();
      return single_row_->run(batch, addresses_);
    }
    if (has_sequences_) {
      steps_ = Steps(plan_->inputs, batch.feeds);
      if (!batch.results.empty()) result_starts_ = steps_.starts(batch);
    }
    const std::size_t tiles = (batch.rows + tile_rows - 1) / tile_rows;
    const std::size_t wanted = std::min(tiles, shards_for(batch.rows * steps_.count()));
    const std::size_t shards = sums_.empty() ? wanted : sums_.begin(batch.rows, wanted);
    threads_.set_spread(shards > 1);
    if (!plan_->packings.empty()) pack_kernels(batch.rows * steps_.count() > rows_to_repay_packing);
    threads_.for_each(shards, [this, batch, tiles, shards](std::size_t shard, int worker) {
      const FloatMode task_mode(options_.flush_subnormals);
      Worker& own = ready(worker);
      if (sums_.empty()) {
        for (std::size_t tile = tiles * shard / shards; tile < tiles * (shard + 1) / shards; ++tile)
          run_tile(batch, tile, own, {});
        return;
      }
      sums_.run_shard(shard, worker, own.addresses,
                      [&](std::size_t tile, Tile::Summing summing) { run_tile(batch, tile, own, summing); });
    });
    if (!sums_.empty()) sums_.finish(threads_, options_.flush_subnormals);
    compute(plan_->epilogue, epilogue_.data());
  }

  std::size_t result_rows(const Batch& batch) const override {
    return has_sequences_ ? Steps(plan_->inputs, batch.feeds).starts(batch).back() : batch.rows;
  }

  Threads& threads() override { return threads_; }

  void prepare_single_row() override {
    if (!single_row_ && suits_single_row_) single_row_ = std::make_unique<SingleRow>(*plan_);
  }

  const void* shared_output(std::size_t index) const override { return address(plan_->output_slots[index]); }

  const SparseRows* sparse_output(std::size_t index) const override {
    const int storage = plan_->output_slots[index].storage;
    const bool is_whole = std::cmp_equal(plan_->outputs[index].size(), plan_->storages[storage].size);
    return is_whole ? sums_.sparse(storage) : nullptr;
  }

 private:
  struct Worker {
    explicit Worker(const Plan& plan) : tile(plan) {}

    Tile tile;
    /// Empty unless rows are sequences.
    std::optional<Scan> scan;
    /// The address of each storage. Those of the sums change from tile to tile.
    std::vector<void*> addresses;
  };

  /// Packed matrices and row logs get their addresses in each run, and have none yet.
  std::vector<void*> allocate_storages() {
    std::vector<void*> addresses;
    for (const Storage& storage : plan_->storages) {
      if (storage.kind != Storage::Kind::fixed) {
        const bool waits = storage.kind == Storage::Kind::packed || storage.kind == Storage::Kind::row_log;
        addresses.push_back(waits ? nullptr : allocate(storage));
        continue;
      }
      const Node& source = storage.source.node();
      const Buffer& values = source.variable ? source.variable->values : *source.values;
      addresses.push_back(const_cast<void*>(values.data()));
    }
    return addresses;
  }

  void* allocate(const Storage& storage) { return buffers_.emplace_back(storage.dtype, storage.size).data(); }

  void* address(Slot slot) const { return detail::address(addresses_, slot, plan_->storages[slot.storage].dtype); }

  /// An idle thread takes over other threads' shards, so long work gets several shards a thread. But each shard costs
  /// an atomic claim, and a copy of the plan's sums.
  std::size_t shards_for(std::size_t rows) const {
    const auto worthwhile = static_cast<std::size_t>(plan_->cost * static_cast<double>(rows) / shard_cost);
    const std::size_t threads = threads_.count();
    if (threads == 1 || worthwhile < 2) return 1;
    if (sums_.empty()) return std::min(worthwhile, 32 * threads);
    // Shards with sums come in powers of two, which other numbers of threads can share evenly only if there are many.
    const std::size_t each =
        std::clamp<std::size_t>(worthwhile / threads / 64, std::has_single_bit(threads) ? 1 : 2, 4);
    return std::min(std::bit_floor(worthwhile), each * threads);
  }

  void pack_kernels(bool wanted) {
    while (wanted && packed_.size() < plan_->packings.size())
      packed_.push_back(allocate(plan_->storages[plan_->packings[packed_.size()].storage]));
    for (std::size_t k = 0; k < packed_.size(); ++k)
      addresses_[plan_->packings[k].storage] = wanted ? packed_[k] : nullptr;
    threads_.for_each(wanted ? packed_.size() : 0, [&](std::size_t k, int) {
      const Packing& packing = plan_->packings[k];
      const void* kernel = address(packing.kernel);
      if (packing.sparse)
        return packing.sparse->pack(kernel, packing.inputs, packing.outputs, packing.transposed, packed_[k]);
      products(plan_->storages[packing.storage].dtype).pack(kernel, packing.inputs, packing.outputs, packed_[k]);
    });
  }

  Worker& ready(int worker) {
    if (!workers_[worker]) {
      auto made = std::make_unique<Worker>(*plan_);
      if (has_sequences_) made->scan.emplace(*plan_, made->tile);
      made->addresses = addresses_;
      workers_[worker] = std::move(made);
    }
    Worker& own = *workers_[worker];
    for (const Packing& packing : plan_->packings) own.addresses[packing.storage] = addresses_[packing.storage];
    return own;
  }

  void run_tile(const Batch& batch, std::size_t tile, Worker& worker, Tile::Summing summing) const {
    Interruptible::check();
    const std::size_t first = tile * tile_rows;
    const std::size_t rows = std::min<std::size_t>(tile_rows, batch.rows - first);
    if (worker.scan) return worker.scan->run({batch, steps_, result_starts_, first, rows, worker.addresses});
    worker.tile.run(batch, first, rows, worker.addresses, summing);
  }

  std::vector<void*> operands_of(const std::vector<SharedStep>& steps) const {
    std::vector<void*> operands;
    for (const SharedStep& step : steps) {
      for (const Slot slot : step.inputs) operands.push_back(address(slot));
      operands.push_back(address(step.output));
    }
    return operands;
  }

  static void compute(const std::vector<SharedStep>& steps, void* const* operands) {
    for (const SharedStep& step : steps) step.function(std::exchange(operands, operands + step.inputs.size() + 1));
  }

  std::shared_ptr<const Plan> plan_;
  Options options_;
  Threads threads_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Buffer> buffers_;
  /// The address of each storage.
  std::vector<void*> addresses_;
  TileSums sums_;
  /// The operands of the plan's prologue and epilogue, step after step.
  std::vector<void*> prologue_;
  std::vector<void*> epilogue_;
  bool has_sequences_ = has_sequences(plan_->inputs);
  Steps steps_;
  std::vector<std::size_t> result_starts_;
  bool suits_single_row_ = SingleRow::suits(*plan_);
  std::unique_ptr<SingleRow> single_row_;
  std::vector<void*> packed_;
};

}  // namespace

std::unique_ptr<Executor> Executor::create(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                                           Options options) {
  return std::make_unique<TiledExecutor>(std::make_shared<Plan>(lower(inputs, outputs)), options);
}

}  // namespace mixden::detail

#include "runtime/large_sums.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/tile.hpp"

namespace mixden::detail {
namespace {

/// A block of totals must stay in the second-level cache. It has more inputs than outputs, since each block has to
/// transpose the lines of its outputs.
constexpr int block_outputs = 128;
constexpr int most_block_inputs = 576;
constexpr int fewest_block_inputs = 64;
constexpr std::size_t most_kept_bytes = std::size_t{256} << 20U;

int pieces(int count, int most) { return (count + most - 1) / most; }

}  // namespace

LargeSums::LargeSums(const Plan& plan, int threads) : rooms_(threads), scratch_bytes_(plan.scratch_bytes) {
  int columns = 0;
  for (const Instruction& each : plan.instructions) {
    if (!each.is_large_sum() || plan.storages[each.slots[0].storage].kind != Storage::Kind::product_sum) continue;
    sums_.push_back({&each});
    columns += pieces(each.outputs, block_outputs);
  }
  for (std::size_t k = 0; k < sums_.size(); ++k) {
    const int inputs = sums_[k].instruction->inputs;
    const int outputs = sums_[k].instruction->outputs;
    // More threads get more bands of inputs, so that there are up to about four blocks a thread.
    const int bands = std::max(pieces(inputs, most_block_inputs),
                               std::min(pieces(4 * threads - 3, columns), inputs / fewest_block_inputs));
    for (int band = 0; band < bands; ++band) {
      const int first = inputs * band / bands;
      for (int output = 0; output < outputs; output += block_outputs) {
        blocks_.push_back(
            {k, {first, inputs * (band + 1) / bands - first}, {output, std::min(block_outputs, outputs - output)}});
      }
    }
  }
}

bool LargeSums::prepare(std::size_t rows) {
  rows_ = rows;
  std::size_t bytes = 0;
  for (const Sum& sum : sums_) bytes += rows * sum.instruction->width() * bytes_of(sum.instruction->dtype);
  if (sums_.empty() || rows <= tile_rows || bytes > most_kept_bytes) return false;
  for (Sum& sum : sums_) {
    const std::size_t size = round_up(rows, tile_rows) * sum.instruction->width();
    if (sum.kept.size() < size) sum.kept = Buffer(sum.instruction->dtype, size);
  }
  return true;
}

bool LargeSums::holds(std::size_t storage) const {
  return std::ranges::any_of(
      sums_, [&](const Sum& sum) { return std::cmp_equal(sum.instruction->slots[0].storage, storage); });
}

void LargeSums::direct(std::size_t tile, std::span<void*> addresses) {
  for (Sum& sum : sums_) addresses[sum.instruction->slots[0].storage] = sum.line(tile, 0);
}

void LargeSums::add_up(std::size_t block, int worker, std::span<void* const> results) {
  const auto& [index, inputs, outputs] = blocks_[block];
  Sum& sum = sums_[index];
  const Instruction& instruction = *sum.instruction;
  Room& room = rooms_[worker];
  if (room.totals.size() == 0) {
    room.totals = Buffer(float64, std::size_t{most_block_inputs} * block_outputs);
    room.scratch = Buffer(float32, scratch_bytes_ / sizeof(float));
  }
  for (std::size_t tile = 0; tile * tile_rows < rows_; ++tile) {
    room.table.clear();
    for (int k = 0; k < inputs.count; ++k) room.table.push_back(sum.line(tile, inputs.first + k));
    for (int k = 0; k < outputs.count; ++k)
      room.table.push_back(sum.line(tile, instruction.inputs + outputs.first + k));
    const std::size_t rows = std::min<std::size_t>(tile_rows, rows_ - tile * tile_rows);
    outer_rows(instruction, {room.table.data(), 1, inputs.count, outputs.count, rows}, room.totals.data(), tile > 0,
               room.scratch.data());
  }
  const std::size_t bytes = bytes_of(instruction.dtype);
  auto* result = static_cast<std::byte*>(results[instruction.slots[0].storage]);
  for (std::size_t k = 0; std::cmp_less(k, inputs.count); ++k) {
    std::memcpy(result + ((inputs.first + k) * instruction.outputs + outputs.first) * bytes,
                static_cast<const std::byte*>(room.totals.data()) + k * outputs.count * bytes, outputs.count * bytes);
  }
}

}  // namespace mixden::detail

#include "runtime/tile.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ranges>

#include "core/fail.hpp"

#include "kernels/sources.hpp"
#include "kernels/sparse_products.hpp"

namespace mixden::detail {
namespace {

using Kind = Instruction::Kind;

std::size_t source_row(const Batch& batch, std::size_t row) { return batch.order ? batch.order[row] : row; }

template <class From, class To>
void load(const Batch& batch, const Rows& table, std::size_t first, const Lines& lines) {
  const std::size_t rows = lines.rows;
  std::array<const From*, tile_rows> starts;
  for (std::size_t r = 0; r < rows; ++r) {
    starts[r] = static_cast<const From*>(table.data()) +
                static_cast<std::ptrdiff_t>(source_row(batch, first + r)) * table.row_stride();
  }
  if (std::is_same_v<From, To> && table.column_stride() == 1) {
    std::fill(starts.begin() + rows, starts.end(), static_cast<const From*>(table.data()));
    return sources(table.dtype()).rows(lines, reinterpret_cast<const void* const*>(starts.data()));
  }
  for (int column = 0; column < lines.outputs; ++column) {
    To* line = lines.item<To>(0)[column];
    const std::ptrdiff_t offset = column * table.column_stride();
    for (std::size_t r = 0; r < rows; ++r) line[r] = static_cast<To>(starts[r][offset]);
  }
}

void load(const Batch& batch, const Instruction& instruction, std::size_t first, const Lines& lines,
          const Reductions& kernels) {
  const Feed& feed = batch.feeds[instruction.port];
  with_type(feed.table.dtype(), [&](auto from) {
    with_type(instruction.dtype, [&](auto to) { load<decltype(from), decltype(to)>(batch, feed.table, first, lines); });
  });
  if (feed.accept == Feed::Accept::anything) return;
  bool finite = true;
  for (int column = 0; column < lines.outputs && finite; ++column)
    finite = kernels.all_finite(lines.table[column], lines.rows);
  for (std::size_t r = 0; r < lines.rows && !finite; ++r) {
    for (int column = 0; column < lines.outputs; ++column)
      check_value(feed, source_row(batch, first + r), column, instruction.dtype);
  }
}

template <class T>
void store(void* result, std::size_t first, const Lines& lines) {
  const std::size_t width = lines.inputs;
  for (std::size_t column = 0; column < width; ++column) {
    const T* line = lines.item<T>(0)[column];
    T* to = static_cast<T*>(result) + first * width + column;
    for (std::size_t r = 0; r < lines.rows; ++r) to[r * width] = line[r];
  }
}

void draw(const Instruction& instruction, std::uint64_t key, const std::size_t* positions, std::size_t first,
          std::size_t period, const Lines& lines) {
  std::array<std::uint64_t, tile_rows> keys{};
  for (std::size_t r = 0; r < lines.rows; ++r) {
    const std::size_t position = positions ? positions[first + r] : first + r;
    keys[r] = instruction.noise_key(key, period == 0 ? position : position % period);
  }
  if (instruction.kind == Kind::drop) return instruction.drop_kernel(lines, keys.data(), instruction.dropping);
  sources(instruction.dtype).noise(lines, keys.data());
}

/// These two copy between a tile's lines and a block of adjacent lines. They touch only the lanes that hold rows.
void copy_from(std::span<void* const> lines, std::size_t rows, DType dtype, void* to) {
  for (std::size_t k = 0; k < lines.size(); ++k)
    std::memcpy(static_cast<std::byte*>(to) + k * tile_rows * bytes_of(dtype), lines[k], rows * bytes_of(dtype));
}

void copy_to(std::span<void* const> lines, std::size_t rows, DType dtype, const void* from) {
  for (std::size_t k = 0; k < lines.size(); ++k) {
    std::memcpy(lines[k], static_cast<const std::byte*>(from) + k * tile_rows * bytes_of(dtype),
                rows * bytes_of(dtype));
  }
}

}  // namespace

void check_value(const Feed& feed, std::size_t row, int column, DType dtype) {
  const double value = feed.table(row, column);
  if (std::isfinite(dtype == float32 ? static_cast<float>(value) : value) || feed.accept == Feed::Accept::anything)
    return;
  if (feed.accept == (std::isnan(value) ? Feed::Accept::finite_or_nan : Feed::Accept::numbers)) return;
  fail<DataError>("{} holds {} at row {}, column {}{}", feed.name, std::isnan(value) ? "NaN" : fmt::format("{}", value),
                  row, column, std::isfinite(value) ? ", which is too large for float32" : "");
}

void check_values(const Feed& feed, DType dtype) {
  for (std::size_t row = 0; row < feed.table.rows(); ++row) {
    for (int column = 0; column < feed.table.width(); ++column) {
      if (!std::isfinite(static_cast<float>(feed.table(row, column)))) check_value(feed, row, column, dtype);
    }
  }
}

Tile::Tile(const Plan& plan)
    : plan_(plan),
      memory_(float32, plan.tile_bytes / sizeof(float)),
      scratch_(float32, plan.scratch_bytes / sizeof(float)) {
  auto* base = static_cast<std::byte*>(memory_.data());
  for (const Literal& literal : plan.literals) {
    for (std::size_t r = 0; r < tile_rows; ++r) write(literal.dtype, base + literal.line, r, literal.value);
  }
  for (const Instruction& instruction : plan.instructions) {
    for (const std::size_t offset : instruction.lines) table_.push_back(base + offset);
  }
  void* const* table = table_.data();
  for (const Instruction& instruction : plan.instructions) {
    calls_.push_back({&instruction,
                      instruction.kind == Kind::lines ? instruction.kernel : nullptr,
                      {table, instruction.items(), instruction.inputs, instruction.outputs, 0},
                      &products(instruction.dtype),
                      &reductions(instruction.dtype)});
    table += instruction.lines.size();
  }
  plan_record();
}

void Tile::plan_record() {
  // A product of fewer inputs is done again sooner than its results are written and read.
  constexpr int fewest_inputs = 96;
  bool is_before_a_state = false;
  for (Call& call : std::views::reverse(calls_)) {
    const Instruction& each = *call.instruction;
    const std::ptrdiff_t carry = each.kind == Kind::store ? each.port - std::ssize(plan_.outputs) : -1;
    is_before_a_state |= carry >= 0 && !plan_.carries[carry].is_backward();
    if (!is_before_a_state || each.kind != Kind::dense || each.items() > 1 || each.inputs < fewest_inputs) continue;
    call.record = static_cast<std::ptrdiff_t>(record_bytes_);
    record_bytes_ += bytes_of(each.dtype) * each.outputs * tile_rows;
  }
}

void Tile::run(const Batch& batch, std::size_t first, std::size_t rows, std::span<void* const> storages,
               Summing summing) {
  for (Call& call : calls_) {
    Lines& lines = call.lines;
    lines.rows = rows;
    if (call.kernel) {
      call.kernel(lines);
      continue;
    }
    const Instruction& instruction = *call.instruction;
    const DType dtype = instruction.dtype;
    switch (instruction.kind) {
      case Kind::load:
        load(batch, instruction, first, lines, *call.reductions);
        break;
      case Kind::store:
        if (void* result = batch.results.empty() ? nullptr : batch.results[instruction.port]) {
          with_type(dtype, [&](auto type) { store<decltype(type)>(result, first, lines); });
        }
        break;
      case Kind::random:
      case Kind::drop:
        draw(instruction, batch.noise_key, batch.positions, first, batch.noise_period, lines);
        break;
      case Kind::outer_rows:
        sum_products(call, storages, summing);
        break;
      default:
        compute(call, storages);
    }
  }
}

void Tile::run(const Step& step, std::size_t rows, std::span<void* const> storages) {
  for (Call& call : calls_) {
    const Instruction& instruction = *call.instruction;
    Lines& lines = call.lines;
    lines.rows = rows;
    const DType dtype = instruction.dtype;
    const std::span inputs(lines.table, lines.inputs);
    const std::span outputs(lines.table + lines.inputs, lines.outputs);
    if (instruction.kind == Kind::load) {
      if (const void* from = step.loads[instruction.port]) copy_to(outputs, rows, dtype, from);
    } else if (instruction.kind == Kind::store) {
      if (void* to = step.stores[instruction.port]) copy_from(inputs, rows, dtype, to);
      if (instruction.port == step.last_store) return;
    } else if (instruction.kind == Kind::random || instruction.kind == Kind::drop) {
      draw(instruction, step.noise_key, step.positions, 0, 0, lines);
    } else if (instruction.kind == Kind::outer_rows) {
      sum_products(call, storages, {});
    } else if (!step.record || call.record < 0) {
      compute(call, storages);
    } else if (step.last_store < 0) {
      copy_to(outputs, rows, dtype, step.record + call.record);
    } else {
      compute(call, storages);
      copy_from(outputs, rows, dtype, step.record + call.record);
    }
  }
}

inline void Tile::compute(const Call& call, std::span<void* const> storages) {
  const Instruction& instruction = *call.instruction;
  switch (instruction.kind) {
    case Kind::spread:
      return call.reductions->spread(call.lines, address(storages, instruction.slots[0], instruction.dtype));
    case Kind::lines:
      return instruction.kernel(call.lines);
    case Kind::apply:
      return instruction.function->run(instruction.dtype, call.lines, scratch_.data());
    case Kind::sum_rows:
      return call.reductions->sum_rows(call.lines, address(storages, instruction.slots[0], instruction.dtype));
    case Kind::with_shared:
      return instruction.shared_kernel(call.lines, address(storages, instruction.slots[0], instruction.dtype),
                                       instruction.extent);
    default:
      return multiply(call, storages);
  }
}

void Tile::multiply(const Call& call, std::span<void* const> storages) {
  const Instruction& instruction = *call.instruction;
  void* matrix = address(storages, instruction.slots[0], instruction.dtype);
  const void* bias =
      instruction.slots.size() > 1 ? address(storages, instruction.slots[1], instruction.dtype) : nullptr;
  const void* packed = instruction.packed < 0 ? nullptr : storages[instruction.packed];
  const auto dense = instruction.sparse && packed ? instruction.sparse->dense : call.products->dense;
  Lines item = call.lines;
  item.items = 1;
  for (int i = 0; i < call.lines.items; ++i, item.table += instruction.width())
    dense(item, {matrix, instruction.transposed, bias, instruction.kernel, packed}, scratch_.data());
}

void Tile::sum_products(const Call& call, std::span<void* const> storages, Summing summing) {
  const Instruction& instruction = *call.instruction;
  void* totals = address(storages, instruction.slots[0], instruction.dtype);
  const bool is_product_sum = plan_.storages[instruction.slots[0].storage].kind == Storage::Kind::product_sum;
  if (is_product_sum && summing.keeps && instruction.is_large_sum())
    return copy_from({call.lines.table, instruction.lines.size()}, call.lines.rows, instruction.dtype, totals);
  Lines item = call.lines;
  item.items = 1;
  for (int i = 0; i < call.lines.items; ++i, item.table += instruction.width())
    outer_rows(instruction, item, totals, summing.adds || !is_product_sum, scratch_.data());
}

void outer_rows(const Instruction& instruction, const Lines& item, void* totals, bool adds, void* scratch) {
  const bool skips_zeros = instruction.sparse && item.rows >= tile_rows / 2;
  (skips_zeros ? instruction.sparse->outer_rows : products(instruction.dtype).outer_rows)(item, totals, adds, scratch);
}

}  // namespace mixden::detail

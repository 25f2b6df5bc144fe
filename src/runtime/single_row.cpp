#include "runtime/single_row.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "kernels/reductions.hpp"
#include "kernels/sources.hpp"

namespace mixden::detail {

using Kind = Instruction::Kind;

namespace {

/// Copies a long row that needs no conversion. False if the row is not such a one, or holds a value that is not finite.
bool copy_finite(const Rows& table, std::size_t row, const Instruction& load, void* to) {
  if (load.outputs < 8 || table.dtype() != load.dtype || table.column_stride() != 1) return false;
  const auto bytes = static_cast<std::ptrdiff_t>(bytes_of(load.dtype));
  const std::ptrdiff_t start = static_cast<std::ptrdiff_t>(row) * table.row_stride() * bytes;
  std::memcpy(to, static_cast<const std::byte*>(table.data()) + start, load.outputs * bytes);
  return reductions(load.dtype).all_finite(to, load.outputs);
}

}  // namespace

/// Follows the plan's lines, and gives every number that is computed a place of its own.
class SingleRow::Builder {
 public:
  explicit Builder(const Plan& plan) {
    for (const Literal& literal : plan.literals)
      held_[literal.line] = {constant(literal.dtype, {literal.value}), literal.dtype, literal.value};
    for (const Instruction& instruction : plan.instructions) {
      if (instruction.kind == Kind::lines || instruction.kind == Kind::apply || instruction.kind == Kind::spread) {
        for (int first = 0; first < instruction.items();) first = add_across(instruction, first);
      } else {
        for (int item = 0; item < instruction.items(); ++item) add_along(instruction, item);
      }
    }
  }

  std::vector<Step> steps;
  /// Each `line` is the offset of a single number.
  std::vector<Literal> constants;
  /// The bytes allocated so far.
  std::size_t end = 0;

 private:
  struct Number {
    std::size_t offset;
    DType dtype;
    std::optional<double> literal{};
  };

  /// Kernels write whole vectors, so each run is padded.
  std::size_t allocate(DType dtype, std::size_t count) {
    return std::exchange(end, end + round_up(count * bytes_of(dtype), vector_bytes));
  }

  std::size_t constant(DType dtype, const std::vector<double>& values) {
    const std::size_t offset = allocate(dtype, values.size());
    for (std::size_t k = 0; k < values.size(); ++k)
      constants.push_back({offset + k * bytes_of(dtype), dtype, values[k]});
    return offset;
  }

  /// Adds an operand: the numbers of the lines at `first`, `first + stride` and so on. Scattered ones get moves.
  void add_input(Step& step, std::size_t first, std::size_t stride, std::size_t count) {
    std::vector<Number> numbers;
    std::vector<double> literals;
    bool is_run = true;
    for (std::size_t k = 0; k < count; ++k) {
      const Number& number = numbers.emplace_back(held_.at(step.instruction->lines[first + k * stride]));
      is_run &= number.offset == numbers[0].offset + k * bytes_of(number.dtype);
      if (number.literal) literals.push_back(*number.literal);
    }
    step.dtype = numbers[0].dtype;
    if (is_run || literals.size() == count) {
      step.offsets.push_back(is_run ? numbers[0].offset : constant(step.dtype, literals));
      return;
    }
    const std::size_t offset = step.offsets.emplace_back(allocate(step.dtype, count));
    for (std::size_t k = 0; k < count; ++k) {
      step.moves.push_back({static_cast<std::uint32_t>(numbers[k].offset),
                            static_cast<std::uint32_t>(offset + k * bytes_of(step.dtype))});
    }
  }

  /// Adds a step for one item, whose inputs are one run of numbers and whose outputs another.
  void add_along(const Instruction& instruction, int item) {
    Step& step = steps.emplace_back(Step{&instruction, instruction.dtype});
    const std::size_t first = static_cast<std::size_t>(item) * instruction.width();
    if (instruction.inputs > 0) add_input(step, first, 1, instruction.inputs);
    const std::size_t offset = step.offsets.emplace_back(allocate(instruction.dtype, instruction.outputs));
    for (int k = 0; k < instruction.outputs; ++k) {
      held_[instruction.lines[first + instruction.inputs + k]] = {offset + k * bytes_of(instruction.dtype),
                                                                  instruction.dtype};
    }
    if (instruction.kind != Kind::with_shared) return;
    // A `shared_kernel` touches only the lanes that hold rows, so each number can stand for a line.
    const std::size_t first_input = step.offsets[0];
    step.offsets.clear();
    for (int k = 0; k < instruction.inputs; ++k) step.offsets.push_back(first_input + k * bytes_of(step.dtype));
    for (int k = 0; k < instruction.outputs; ++k) step.offsets.push_back(offset + k * bytes_of(instruction.dtype));
  }

  /// Adds a step for as many items from `first` on as do not read each other's results, with a run for each operand.
  /// Gives the first item that is left.
  int add_across(const Instruction& instruction, int first) {
    const auto item_at = [&](int item) {
      return std::span(instruction.lines)
          .subspan(static_cast<std::size_t>(item) * instruction.width(), instruction.width());
    };
    // A family's kernel may assume at most `tile_rows` lanes.
    const int most =
        instruction.kind == Kind::apply ? std::min(first + tile_rows, instruction.items()) : instruction.items();
    std::unordered_set<std::size_t> written;
    int last = first;
    for (; last < most; ++last) {
      if (std::ranges::any_of(item_at(last).first(instruction.inputs),
                              [&](std::size_t line) { return written.contains(line); }))
        break;
      for (const std::size_t line : item_at(last).last(instruction.outputs)) written.insert(line);
    }
    Step& step = steps.emplace_back(
        Step{.instruction = &instruction, .dtype = instruction.dtype, .count = static_cast<std::size_t>(last - first)});
    for (int k = 0; k < instruction.inputs; ++k)
      add_input(step, static_cast<std::size_t>(first) * instruction.width() + k, instruction.width(), step.count);
    for (int k = 0; k < instruction.outputs; ++k) step.offsets.push_back(allocate(instruction.dtype, step.count));
    for (int item = first; item < last; ++item) {
      for (int k = instruction.inputs; k < instruction.width(); ++k) {
        held_[item_at(item)[k]] = {step.offsets[k] + (item - first) * bytes_of(instruction.dtype), instruction.dtype};
      }
    }
    return last;
  }

  /// For each line of a tile, the number that it would hold after the steps so far.
  std::unordered_map<std::size_t, Number> held_;
};

bool SingleRow::suits(const Plan& plan) {
  if (has_sequences(plan.inputs) || !plan.row_sums.empty()) return false;
  // Moves have 32-bit offsets.
  std::size_t most_bytes = 0;
  for (const Instruction& instruction : plan.instructions) {
    if (instruction.kind == Kind::sum_rows || instruction.kind == Kind::outer_rows || instruction.kind == Kind::drop ||
        instruction.transposed)
      return false;
    most_bytes += instruction.lines.size() * vector_bytes;
  }
  return most_bytes < (std::size_t{1} << 31U);
}

SingleRow::SingleRow(const Plan& plan) : scratch_(float32, plan.scratch_bytes / sizeof(float)) {
  Builder builder(plan);
  memory_ = Buffer(float32, builder.end / sizeof(float));
  auto* base = static_cast<std::byte*>(memory_.data());
  for (const Literal& constant : builder.constants) write(constant.dtype, base + constant.line, 0, constant.value);
  steps_ = std::move(builder.steps);
  for (Step& step : steps_) {
    for (const std::size_t offset : step.offsets) step.operands.push_back(base + offset);
    step.products = &products(step.instruction->dtype);
  }
}

void SingleRow::run(const Batch& batch, std::span<void* const> storages) {
  auto* base = static_cast<std::byte*>(memory_.data());
  for (const Step& step : steps_) {
    with_type(step.dtype, [&](auto type) {
      for (const Move move : step.moves) std::memcpy(base + move.to, base + move.from, sizeof type);
    });
    perform(step, batch, storages);
  }
}

inline void SingleRow::perform(const Step& step, const Batch& batch, std::span<void* const> storages) {
  const Instruction& instruction = *step.instruction;
  const DType dtype = instruction.dtype;
  const Lines lines{step.operands.data(), 1, instruction.inputs, instruction.outputs, step.count};
  const auto shared = [&](std::size_t k) {
    return k < instruction.slots.size() ? address(storages, instruction.slots[k], dtype) : nullptr;
  };
  switch (instruction.kind) {
    case Kind::lines:
      return instruction.kernel(lines);
    case Kind::apply:
      return instruction.function->run(dtype, lines, scratch_.data());
    case Kind::dense:
      return step.products->dense_row({step.operands[0], instruction.inputs, step.operands[1], instruction.outputs},
                                      {shared(0), false, shared(1), instruction.kernel});
    case Kind::with_shared:
      return instruction.shared_kernel(lines, shared(0), instruction.extent);
    case Kind::spread:
      std::memcpy(step.operands[0], shared(0), step.count * bytes_of(dtype));
      return;
    case Kind::load: {
      const Feed& feed = batch.feeds[instruction.port];
      const std::size_t row = batch.order ? batch.order[0] : 0;
      if (copy_finite(feed.table, row, instruction, step.operands[0])) return;
      for (int column = 0; column < instruction.outputs; ++column) {
        const double value = feed.table(row, column);
        if (!std::isfinite(static_cast<float>(value))) check_value(feed, row, column, dtype);
        write(dtype, step.operands[0], column, value);
      }
      return;
    }
    case Kind::store:
      if (batch.results.empty() || !batch.results[instruction.port]) return;
      std::memcpy(batch.results[instruction.port], step.operands[0], instruction.inputs * bytes_of(dtype));
      return;
    default:  // Kind::random, since `suits` rules out the rest.
      with_type(dtype, [&](auto type) {
        using T = decltype(type);
        const std::uint64_t key = instruction.noise_key(batch.noise_key, batch.positions ? *batch.positions : 0);
        for (int k = 0; k < instruction.outputs; ++k) static_cast<T*>(step.operands[0])[k] = noise_at<T>(key, k);
      });
  }
}

}  // namespace mixden::detail

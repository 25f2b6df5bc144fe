#include <algorithm>
#include <array>
#include <queue>
#include <ranges>
#include <span>
#include <unordered_map>

#include "graph/plan.hpp"

namespace mixden::detail {
namespace {

using Kind = Instruction::Kind;

/// How many of an item's lines, from the first on, are read.
int lines_read(const Instruction& instruction) {
  return instruction.kind == Kind::outer_rows ? instruction.width() : instruction.inputs;
}

/// Whether an item depends on nothing but its lines, so that items can be dropped and joined.
bool has_free_items(const Instruction& instruction) {
  return instruction.kind == Kind::lines || instruction.kind == Kind::apply;
}

std::span<std::size_t> item_of(Instruction& instruction, int item) {
  return std::span(instruction.lines)
      .subspan(static_cast<std::size_t>(item) * instruction.width(), instruction.width());
}

/// Drops the work whose results nothing reads. Returns how often each line is read.
std::vector<int> drop_dead_work(std::vector<Instruction>& instructions, std::size_t line_count) {
  std::vector<int> reads(line_count);
  for (Instruction& instruction : std::views::reverse(instructions)) {
    const int read = lines_read(instruction);
    // A load stays, since it also checks its data.
    const bool has_effect = read == instruction.width() || instruction.kind == Kind::load;
    std::vector<std::size_t> kept;
    for (int i = 0; i < instruction.items(); ++i) {
      const std::span<std::size_t> item = item_of(instruction, i);
      if (has_effect || std::ranges::any_of(item.subspan(read), [&](std::size_t line) { return reads[line] > 0; })) {
        kept.insert(kept.end(), item.begin(), item.end());
      }
    }
    if (kept.empty() || has_free_items(instruction)) instruction.lines = std::move(kept);
    for (int i = 0; i < instruction.items(); ++i) {
      for (const std::size_t line : item_of(instruction, i).first(read)) ++reads[line];
    }
  }
  std::erase_if(instructions, [](const Instruction& instruction) { return instruction.lines.empty(); });
  return reads;
}

/// Lets a product apply the element-wise function that all its results go through, while they are in the cache.
/// `simplify` does this only for functions whose slope follows from their result; here any function qualifies, if
/// nothing else reads the product's sums.
void fuse_activations(std::vector<Instruction>& instructions, const std::vector<int>& reads) {
  std::unordered_map<std::size_t, Instruction*> product_of_first_line;
  for (Instruction& each : instructions) {
    if (each.kind == Kind::dense && !each.kernel && each.items() == 1)
      product_of_first_line.emplace(each.lines[each.inputs], &each);
    const auto found = product_of_first_line.find(each.lines[0]);
    if (each.kind != Kind::lines || each.width() != 2 || !each.in_place || found == product_of_first_line.end())
      continue;
    const std::span<std::size_t> sums = std::span(found->second->lines).subspan(found->second->inputs);
    bool fits = std::ssize(sums) == each.items();
    for (std::size_t k = 0; fits && k < sums.size(); ++k) fits = each.lines[2 * k] == sums[k] && reads[sums[k]] == 1;
    if (!fits) continue;
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = each.lines[2 * k + 1];
    found->second->kernel = each.kernel;
    each.lines.clear();
  }
  std::erase_if(instructions, [](const Instruction& instruction) { return instruction.lines.empty(); });
}

/// Hands out the lowest free place, so that a tile stays small and a layer's lines mostly lie in order.
class Places {
 public:
  explicit Places(const std::vector<DType>& types) : types_(types), offsets_(types.size()) {}

  std::size_t take(std::size_t line) {
    auto& free = free_[types_[line] == float32];
    if (free.empty()) {
      free.push(end_);
      end_ += tile_rows * bytes_of(types_[line]);
    }
    offsets_[line] = free.top();
    free.pop();
    return offsets_[line];
  }

  void release(std::size_t line) { free_[types_[line] == float32].push(offsets_[line]); }
  std::size_t offset(std::size_t line) const { return offsets_[line]; }
  std::size_t end() const { return end_; }

 private:
  const std::vector<DType>& types_;
  std::vector<std::size_t> offsets_;
  std::array<std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>>, 2> free_;
  std::size_t end_ = 0;
};

void place_lines(Plan& plan, const std::vector<DType>& types, std::vector<int> reads) {
  Places places(types);
  std::erase_if(plan.literals, [&](const Literal& literal) { return reads[literal.line] == 0; });
  for (Literal& literal : plan.literals) {
    ++reads[literal.line];
    literal.line = places.take(literal.line);
  }
  for (Instruction& instruction : plan.instructions) {
    for (int i = 0; i < instruction.items(); ++i) {
      const std::span<std::size_t> item = item_of(instruction, i);
      const auto release_inputs = [&] {
        for (const std::size_t line : item.first(lines_read(instruction))) {
          if (--reads[line] == 0) places.release(line);
        }
      };
      const std::span<std::size_t> results = item.subspan(lines_read(instruction));
      if (instruction.in_place) release_inputs();
      for (const std::size_t line : results) places.take(line);
      if (!instruction.in_place) release_inputs();
      for (const std::size_t line : results) {
        if (reads[line] == 0) places.release(line);
      }
      for (std::size_t& line : item) line = places.offset(line);
    }
  }
  plan.tile_bytes = places.end();
}

bool are_alike(const Instruction& a, const Instruction& b) {
  return has_free_items(a) && a.kind == b.kind && a.dtype == b.dtype && a.inputs == b.inputs &&
         a.outputs == b.outputs && a.kernel == b.kernel &&
         (a.kind != Kind::apply || a.function->name() == b.function->name());
}

/// Items run in order, so neighbours can be joined even if one reads what the other wrote.
void merge_neighbours(std::vector<Instruction>& instructions) {
  std::vector<Instruction> merged;
  for (Instruction& instruction : instructions) {
    if (!merged.empty() && are_alike(merged.back(), instruction)) {
      merged.back().lines.insert(merged.back().lines.end(), instruction.lines.begin(), instruction.lines.end());
    } else {
      merged.push_back(std::move(instruction));
    }
  }
  instructions = std::move(merged);
}

double cost_of(const Instruction& instruction) {
  constexpr double pass = 2;
  constexpr double transcendental = 24;
  const auto lines = static_cast<double>(instruction.lines.size());
  const double outputs = static_cast<double>(instruction.items()) * instruction.outputs;
  switch (instruction.kind) {
    case Kind::dense:
      return outputs * (instruction.inputs + (instruction.kernel ? transcendental : 0));
    case Kind::outer_rows:
      return outputs * instruction.inputs;
    case Kind::lines:
      return lines * pass;
    case Kind::apply:
      return lines * instruction.function->cost();
    case Kind::drop:
      return outputs * transcendental;
    default:
      return lines * transcendental;
  }
}

}  // namespace

void schedule(Plan& plan, const std::vector<DType>& line_types) {
  const std::vector<int> reads = drop_dead_work(plan.instructions, line_types.size());
  fuse_activations(plan.instructions, reads);
  place_lines(plan, line_types, reads);
  merge_neighbours(plan.instructions);
  for (const Instruction& instruction : plan.instructions) plan.cost += cost_of(instruction);
}

}  // namespace mixden::detail

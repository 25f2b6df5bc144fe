#pragma once

#include <fmt/core.h>
#include <hwy/targets.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <functional>

#include "core/buffer.hpp"
#include "kernels/lines.hpp"
#include "mixden/random.hpp"
#include "support/checks.hpp"

namespace mixden::detail {

using test::all_near;
using Values = std::vector<double>;

inline constexpr std::array row_counts{1, 2, 3, 5, 16, 17, 37, 63, 64};

/// Runs a check in both precisions on every instruction set that the machine has.
inline void on_every_target(const std::function<void(DType dtype, double epsilon)>& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const DType dtype : {float32, float64}) {
      SCOPED_TRACE(fmt::format("{} {}", hwy::TargetName(target), to_string(dtype)));
      check(dtype, dtype == float32 ? FLT_EPSILON : DBL_EPSILON);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

inline double rounded(DType dtype, double x) { return dtype == float32 ? static_cast<float>(x) : x; }

inline Buffer noise(DType dtype, std::size_t size, std::uint64_t seed) {
  Generator generator{seed};
  Buffer buffer(dtype, size);
  for (std::size_t i = 0; i < size; ++i) buffer.set(i, generator.normal());
  return buffer;
}

inline Values values_of(const Buffer& buffer) {
  Values values(buffer.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = buffer[i];
  return values;
}

/// One item of random lines. The lanes past the last row hold NaN, which must not reach a result.
class Item {
 public:
  Item(DType dtype, int inputs, int outputs, int rows) : memory_(noise(dtype, (inputs + outputs) * tile_rows, rows)) {
    for (int k = 0; k < inputs + outputs; ++k) {
      table_.push_back(memory_.data(k * tile_rows));
      for (int r = rows; r < tile_rows; ++r) set(k, r, NAN);
    }
    lines = {table_.data(), 1, inputs, outputs, static_cast<std::size_t>(rows)};
  }

  double operator()(int line, int row) const { return memory_[line * tile_rows + row]; }
  void set(int line, int row, double value) { memory_.set(line * tile_rows + row, value); }

  Lines lines{};

 private:
  Buffer memory_;
  std::vector<void*> table_;
};

}  // namespace mixden::detail

#include "kernels/products.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/products.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "kernels/panels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T>
struct Product : Panels<T> {
  using M = Panels<T>;
  using V = typename M::V;
  using M::all, M::d, M::lanes, M::load, M::next_extent, M::store, M::vectors_in;

  // A block's sums, one line of vectors and one broadcast number must fit in the registers: 32 or 16.
  static constexpr int block_height = 6;
  static constexpr int block_width = lanes * sizeof(T) == 64 ? 4 : 2;
  /// Few rows, or few outputs, make narrow blocks, which leave registers for more sums. Each takes an address, too.
  static constexpr int tallest = 8;
  static constexpr int height_for(int width) { return width < block_width ? tallest : block_height; }

  /// results[m] = start[m] + Σₖ numbers[m][k · step] · vectors[k], from `column` on.
  struct Block {
    std::array<const T*, tallest> numbers;
    std::ptrdiff_t step;
    const T* const* vectors;
    int depth;
    const T* start;
    T* const* results;
    std::size_t column;
    bool accumulate;
  };

  template <int Height, int Width>
  static void multiply(const Block& block) {
    V sums[Height][Width];
    const T* numbers[Height];
#pragma GCC unroll 8
    for (int m = 0; m < Height; ++m) {
      numbers[m] = block.numbers[m];
#pragma GCC unroll 8
      for (int v = 0; v < Width; ++v) sums[m][v] = block.start ? hn::Set(d, block.start[m]) : all(0);
    }
    const std::size_t column = block.column;
    const std::ptrdiff_t step = block.step;
    std::ptrdiff_t at = 0;
    const T* const* line = block.vectors;
    const T* const* end = line + block.depth;
    do {
      V x[Width];
#pragma GCC unroll 8
      for (int v = 0; v < Width; ++v) x[v] = load(*line + column + v * lanes);
#pragma GCC unroll 8
      for (int m = 0; m < Height; ++m) {
        const V number = hn::Set(d, numbers[m][at]);
#pragma GCC unroll 8
        for (int v = 0; v < Width; ++v) sums[m][v] = hn::MulAdd(number, x[v], sums[m][v]);
      }
      at += step;
    } while (++line != end);
    const bool accumulate = block.accumulate;
#pragma GCC unroll 8
    for (int m = 0; m < Height; ++m) {
      T* to = block.results[m] + column;
#pragma GCC unroll 8
      for (int v = 0; v < Width; ++v) {
        store(accumulate ? hn::Add(load(to + v * lanes), sums[m][v]) : sums[m][v], to + v * lanes);
      }
    }
  }

  template <int... Index>
  static constexpr auto list_blocks(std::integer_sequence<int, Index...>) {
    return std::array{
        &multiply<std::min(Index / block_width + 1, height_for(Index % block_width + 1)), Index % block_width + 1>...};
  }

  static void multiply(const Block& block, int height, int width) {
    static constexpr auto kernels = list_blocks(std::make_integer_sequence<int, tallest * block_width>{});
    kernels[(height - 1) * block_width + width - 1](block);
  }

  static void activate(LineKernel activation, T* const* lines, int count, std::size_t rows) {
    std::array<void*, 2 * tallest> operands;
    for (int m = 0; m < count; ++m) operands[2 * m] = operands[2 * m + 1] = lines[m];
    activation({operands.data(), count, 1, 1, rows});
  }

  /// The inputs of one row that are not 0, each with where its weights begin. After a ReLU that is half of them.
  struct Terms {
    const T* values;
    const std::int32_t* starts;
    int count;
  };

  template <int Width>
  static void multiply_row(const Terms& terms, const T* kernel, const T* bias, T* to) {
    V sums[Width];
#pragma GCC unroll 16
    for (int v = 0; v < Width; ++v) sums[v] = bias ? load(bias + v * lanes) : all(0);
    for (int i = 0; i < terms.count; ++i) {
      const V number = hn::Set(d, terms.values[i]);
      const T* weights = kernel + terms.starts[i];
#pragma GCC unroll 16
      for (int v = 0; v < Width; ++v) sums[v] = hn::MulAdd(number, load(weights + v * lanes), sums[v]);
    }
#pragma GCC unroll 16
    for (int v = 0; v < Width; ++v) store(sums[v], to + v * lanes);
  }

  template <int... Index>
  static constexpr auto list_row_blocks(std::integer_sequence<int, Index...>) {
    return std::array{&multiply_row<Index + 1>...};
  }

  /// The outputs go across the lanes. `scratch` may begin with the inputs.
  static void dense_row(const RowOperands& row, const Weights& weights, void* scratch) {
    static constexpr auto kernels = list_row_blocks(std::make_integer_sequence<int, block_height * 2>{});
    const T* x = static_cast<const T*>(row.x);
    T* values = static_cast<T*>(scratch);
    auto* starts = reinterpret_cast<std::int32_t*>(values + row.inputs);
    int count = 0;
    for (int i = 0, start = 0, inputs = row.inputs, outputs = row.outputs; i < inputs; ++i, start += outputs) {
      const T value = x[i];
      values[count] = value;
      starts[count] = start;
      count += value != 0 ? 1 : 0;
    }
    T* y = static_cast<T*>(row.y);
    const T* bias = static_cast<const T*>(weights.bias);
    const int vectors = vectors_in(row.outputs);
    for (int v = 0, width = 0; v < vectors; v += width) {
      width = next_extent(vectors - v, kernels.size());
      kernels[width - 1]({values, starts, count}, static_cast<const T*>(weights.kernel) + v * lanes,
                         bias ? bias + v * lanes : nullptr, y + v * lanes);
    }
    if (weights.activation) activate(weights.activation, &y, 1, row.outputs);
  }

  /// With so few rows most lanes would idle.
  static void dense_by_row(const Lines& lines, const Weights& weights, T* scratch) {
    T* const* x = lines.item<T>(0);
    T* const* y = x + lines.inputs;
    T* results = scratch + 2 * lines.inputs;
    for (std::size_t row = 0; row < lines.rows; ++row) {
      for (int i = 0; i < lines.inputs; ++i) scratch[i] = x[i][row];
      dense_row({scratch, lines.inputs, results, lines.outputs}, weights, scratch);
      for (int o = 0; o < lines.outputs; ++o) y[o][row] = results[o];
    }
  }

  /// Block after block of outputs, and within a block input after input.
  static void pack(const void* kernel, int inputs, int outputs, void* packed) {
    constexpr int band = 8;
    for (int first = 0; first < inputs; first += band) {
      for (int o = 0, height = 0; o < outputs; o += height) {
        height = next_extent(outputs - o, block_height);
        for (std::ptrdiff_t i = first; i < std::min(first + band, inputs); ++i) {
          const T* from = static_cast<const T*>(kernel) + i * outputs + o;
          T* to = static_cast<T*>(packed) + static_cast<std::ptrdiff_t>(o) * inputs + i * height;
          // A copy of constant size is a few moves.
          if (height == block_height) {
            std::memcpy(to, from, block_height * sizeof(T));
          } else {
            std::copy_n(from, height, to);
          }
        }
      }
    }
  }

  static void dense(const Lines& lines, const Weights& weights, void* scratch) {
    if (4 * lines.rows <= lanes && !weights.transposed) return dense_by_row(lines, weights, static_cast<T*>(scratch));
    T* const* y = lines.item<T>(0) + lines.inputs;
    const T* kernel = static_cast<const T*>(weights.packed ? weights.packed : weights.kernel);
    const T* bias = static_cast<const T*>(weights.bias);
    const std::ptrdiff_t output_step = weights.transposed ? lines.inputs : 1;
    const std::ptrdiff_t block_step = weights.packed ? lines.inputs : output_step;
    const int vectors = vectors_in(lines.rows);
    Block block{{}, 0, lines.item<T>(0), lines.inputs, nullptr, nullptr, 0, false};
    const int most = weights.packed ? block_height : height_for(vectors);
    for (int o = 0, height = 0; o < lines.outputs; o += height) {
      height = next_extent(lines.outputs - o, most);
      for (int m = 0; m < height; ++m) block.numbers[m] = kernel + o * block_step + m * output_step;
      block.step = weights.transposed ? 1 : weights.packed ? height : lines.outputs;
      block.start = bias ? bias + o : nullptr;
      block.results = y + o;
      for (int v = 0, width = 0; v < vectors; v += width) {
        width = next_extent(vectors - v, block_width);
        block.column = v * lanes;
        multiply(block, height, width);
      }
      if (weights.activation) activate(weights.activation, y + o, height, lines.rows);
    }
  }

  /// A panel of outputs is transposed, so that the sum over rows is a chain of multiply-adds with no horizontal step.
  /// The last panel is padded with zeros, which spill into the next row of `totals`. So that panel is done first.
  static void outer_rows(const Lines& lines, void* totals, bool adds, void* scratch) {
    T* const* x = lines.item<T>(0);
    T* const* y = x + lines.inputs;
    T* panel = static_cast<T*>(scratch);
    std::array<const T*, tile_rows> panel_rows;
    std::array<T*, tallest> results;
    Block block{{}, 1, panel_rows.data(), static_cast<int>(lines.rows), nullptr, results.data(), 0, adds};
    for (int v = vectors_in(lines.outputs); v > 0;) {
      const int width = next_extent(v, block_width);
      v -= width;
      for (std::size_t r = 0; r < lines.rows; ++r) panel_rows[r] = panel + r * width * lanes;
      M::gather_rows(y, lines.outputs, v * lanes, width, lines.rows, panel, width * lanes);
      for (int i = 0, height = 0; i < lines.inputs; i += height) {
        height = next_extent(lines.inputs - i, height_for(width));
        for (int m = 0; m < height; ++m) {
          block.numbers[m] = x[i + m];
          results[m] = static_cast<T*>(totals) + static_cast<std::size_t>(i + m) * lines.outputs + v * lanes;
          // The totals are touched only after the sum, by when these have arrived.
          for (int w = 0; w < width; w += std::max<int>(1, 64 / sizeof(V))) hwy::Prefetch(results[m] + w * lanes);
        }
        multiply(block, height, width);
      }
    }
  }

  static constexpr Products table{dense, outer_rows, dense_row, pack};
};

}  // namespace

const Products* select_products(DType dtype) {
  return dtype == float32 ? &Product<float>::table : &Product<double>::table;
}

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_products);
const Products& products(DType dtype) { return *HWY_DYNAMIC_DISPATCH(select_products)(dtype); }

std::size_t product_scratch(int inputs, int outputs) {
  constexpr int widest_panel = 64;
  return std::max(2 * static_cast<std::size_t>(inputs) + outputs, std::size_t{tile_rows} * widest_panel);
}

}  // namespace mixden::detail
#endif

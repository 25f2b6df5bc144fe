#include "kernels/products.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/buffer.hpp"
#include "kernels/map.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/products.cpp"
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

  // A block's sums, one line of vectors and one broadcast number must fit in the registers: AVX-512 has 32, AVX2 16.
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
    bool rectifies = false;
    /// How much further on than the results the vectors begin.
    std::size_t skip = 0;
    /// If not null, where the next block's numbers lie together. They are fetched while this one is computed.
    const T* ahead = nullptr;
  };

  template <int Height, int Width, bool Fetches = false>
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
    const std::size_t from = column + block.skip;
    const std::ptrdiff_t step = block.step;
    std::ptrdiff_t at = 0;
    const T* const* line = block.vectors;
    const T* const* end = line + block.depth;
    const T* ahead = block.ahead;
    do {
      if constexpr (Fetches) __builtin_prefetch(std::exchange(ahead, ahead + Height), 0, 2);
      V x[Width];
#pragma GCC unroll 8
      for (int v = 0; v < Width; ++v) x[v] = load(*line + from + v * lanes);
#pragma GCC unroll 8
      for (int m = 0; m < Height; ++m) {
        const V number = hn::Set(d, numbers[m][at]);
#pragma GCC unroll 8
        for (int v = 0; v < Width; ++v) sums[m][v] = hn::MulAdd(number, x[v], sums[m][v]);
      }
      at += step;
    } while (++line != end);
    const bool accumulate = block.accumulate;
    if (block.rectifies) {
#pragma GCC unroll 32
      for (int k = 0; k < Height * Width; ++k) sums[k / Width][k % Width] = M::relu(sums[k / Width][k % Width]);
    }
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
    if (block.ahead && height == block_height && width == block_width)
      return multiply<block_height, block_width, true>(block);
    kernels[(height - 1) * block_width + width - 1](block);
  }

  static void activate(LineKernel activation, T* const* lines, int count, std::size_t rows) {
    std::array<void*, 2 * tallest> operands;
    for (int m = 0; m < count; ++m) operands[2 * m] = operands[2 * m + 1] = lines[m];
    activation({operands.data(), count, 1, 1, rows});
  }

  /// `Width` vectors of one row's outputs, from `first` on.
  template <int Width>
  static void multiply_row(const RowOperands& row, const Weights& weights, std::size_t first) {
    const T* x = static_cast<const T*>(row.x);
    const T* kernel = static_cast<const T*>(weights.kernel) + first;
    const T* bias = static_cast<const T*>(weights.bias);
    const std::size_t stride = row.outputs;
    V sums[Width];
#pragma GCC unroll 16
    for (int v = 0; v < Width; ++v) sums[v] = bias ? load(bias + first + v * lanes) : all(0);
    const auto add = [&](std::size_t input) HWY_ATTR {
      const V number = hn::Set(d, x[input]);
      const T* own = kernel + input * stride;
#pragma GCC unroll 16
      for (int v = 0; v < Width; ++v) sums[v] = hn::MulAdd(number, load(own + v * lanes), sums[v]);
    };
    const std::size_t inputs = row.inputs;
    for (std::size_t start = 0; start < inputs; start += 64) {
      const std::size_t count = std::min<std::size_t>(64, inputs - start);
      const std::uint64_t every = ~std::uint64_t{0} >> (64 - count);
      std::uint64_t terms = M::not_zero(x + start, count) & every;
      // After a ReLU, half of the inputs are 0. Otherwise the loads need not wait for the test.
      if (terms == every) {
        for (std::size_t k = 0; k < count; ++k) add(start + k);
      } else {
        for (; terms != 0; terms &= terms - 1) add(start + std::countr_zero(terms));
      }
    }
#pragma GCC unroll 16
    for (int v = 0; v < Width; ++v) store(sums[v], static_cast<T*>(row.y) + first + v * lanes);
  }

  template <int... Index>
  static constexpr auto list_row_blocks(std::integer_sequence<int, Index...>) {
    return std::array{&multiply_row<Index + 1>...};
  }

  /// The outputs go across the lanes.
  static void dense_row(const RowOperands& row, const Weights& weights) {
    static constexpr auto kernels = list_row_blocks(std::make_integer_sequence<int, block_height * 2>{});
    const int vectors = vectors_in(row.outputs);
    for (int v = 0, width = 0; v < vectors; v += width) {
      width = next_extent(vectors - v, kernels.size());
      kernels[width - 1](row, weights, v * lanes);
    }
    if (!weights.activation) return;
    const std::array operands{row.y, row.y};
    weights.activation({operands.data(), 1, 1, 1, static_cast<std::size_t>(row.outputs)});
  }

  /// With so few rows most lanes would idle.
  static void dense_by_row(const Lines& lines, const Weights& weights, T* scratch) {
    T* const* x = lines.item<T>(0);
    T* const* y = x + lines.inputs;
    T* results = scratch + lines.inputs;
    for (std::size_t row = 0; row < lines.rows; ++row) {
      for (int i = 0; i < lines.inputs; ++i) scratch[i] = x[i][row];
      dense_row({scratch, lines.inputs, results, lines.outputs}, weights);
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

  /// Whether several such matrices would not stay in the second-level cache.
  static bool is_large(const Lines& lines) { return sizeof(T) * lines.inputs * lines.outputs > 128 * 1024; }

  static void dense(const Lines& lines, const Weights& weights, void* scratch) {
    if (4 * lines.rows <= lanes && !weights.transposed) return dense_by_row(lines, weights, static_cast<T*>(scratch));
    T* const* y = lines.item<T>(0) + lines.inputs;
    const T* kernel = static_cast<const T*>(weights.packed ? weights.packed : weights.kernel);
    const T* bias = static_cast<const T*>(weights.bias);
    const std::ptrdiff_t output_step = weights.transposed ? lines.inputs : 1;
    const std::ptrdiff_t block_step = weights.packed ? lines.inputs : output_step;
    const int vectors = vectors_in(lines.rows);
    Block block{{}, 0, lines.item<T>(0), lines.inputs, nullptr, nullptr, 0, false};
    block.rectifies = weights.activation == map_kernel(Map::relu, M::single ? float32 : float64);
    const bool is_streamed = (weights.packed || weights.transposed) && is_large(lines);
    const int most = weights.packed ? block_height : height_for(vectors);
    for (int o = 0, height = 0; o < lines.outputs; o += height) {
      height = next_extent(lines.outputs - o, most);
      for (int m = 0; m < height; ++m) block.numbers[m] = kernel + o * block_step + m * output_step;
      block.step = weights.transposed ? 1 : weights.packed ? height : lines.outputs;
      block.start = bias ? bias + o : nullptr;
      block.results = y + o;
      block.ahead = is_streamed ? kernel + (o + height) * block_step : nullptr;
      for (int v = 0, width = 0; v < vectors; v += width) {
        width = next_extent(vectors - v, block_width);
        block.column = v * lanes;
        multiply(block, height, width);
        block.ahead = nullptr;
      }
      if (weights.activation && !block.rectifies) activate(weights.activation, y + o, height, lines.rows);
    }
  }

  /// Panels of outputs are transposed, so that the sum over rows is a chain of multiply-adds with no horizontal step.
  /// The last is padded with zeros, which spill into the next row of `totals`. So they are done from last to first.
  static void outer_rows(const Lines& lines, void* totals, bool adds, void* scratch) {
    for (int end = vectors_in(lines.outputs); end > 0;) {
      // Small totals are in the cache whatever the order, so one panel can stay in the first level. Large ones arrive
      // sooner in long runs.
      const int vectors = next_extent(end, lines.outputs > 256 && is_large(lines) ? widest_band / lanes : block_width);
      end -= vectors;
      outer_band(lines, end, vectors, static_cast<T*>(totals), adds, static_cast<T*>(scratch));
    }
  }

  static void outer_band(const Lines& lines, int first, int vectors, T* totals, bool adds, T* panels) {
    T* const* x = lines.item<T>(0);
    const auto width_at = [=](int v) { return std::min(block_width, vectors - v); };
    const auto panel_at = [=](int v) { return panels + v * lanes * tile_rows; };
    for (int v = 0; v < vectors; v += block_width) {
      M::gather_rows(x + lines.inputs, lines.outputs, (first + v) * lanes, width_at(v), lines.rows, panel_at(v),
                     width_at(0) * lanes);
    }
    std::array<const T*, tile_rows> panel_rows;
    for (std::size_t r = 0; r < lines.rows; ++r) panel_rows[r] = panels + r * width_at(0) * lanes;
    std::array<T*, tallest> results;
    Block block{{}, 1, panel_rows.data(), static_cast<int>(lines.rows), nullptr, results.data(), 0, adds};
    for (int i = 0, height = 0; i < lines.inputs; i += height) {
      height = next_extent(lines.inputs - i, height_for(vectors));
      for (int m = 0; m < height; ++m) block.numbers[m] = x[i + m];
      block.ahead = is_large(lines) && i + 2 * height < lines.inputs ? x[i + 2 * height] : nullptr;
      for (int v = (vectors - 1) / block_width * block_width; v >= 0; v -= block_width) {
        block.skip = panel_at(v) - panels;
        for (int m = 0; m < height; ++m) {
          results[m] = totals + static_cast<std::size_t>(i + m) * lines.outputs + (first + v) * lanes;
          // The totals are touched only after the sum, by when these have arrived.
          for (int w = 0; w < width_at(v); w += std::max<int>(1, 64 / sizeof(V)))
            M::fetch_to_write(results[m] + w * lanes);
        }
        multiply(block, height, width_at(v));
        block.ahead = nullptr;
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
  return std::max(static_cast<std::size_t>(inputs) + outputs, tile_rows * round_up(std::min(outputs, widest_band), 64));
}

}  // namespace mixden::detail
#endif

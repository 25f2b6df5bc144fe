// A zero cannot be skipped while rows lie across the lanes, so here the outputs lie across them. A panel is a strip of
// a matrix, some vectors wide, of which 64 rows stay in the first-level cache. Each input that is not 0 adds a multiple
// of one of those rows to sums that stay in registers.
#include "kernels/sparse_products.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/buffer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sparse_products.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "kernels/panels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
namespace {

template <class T>
struct Sparse : Panels<T> {
  using M = Panels<T>;
  using V = typename M::V;
  using M::all, M::d, M::lanes, M::load, M::store, M::vectors_in;

  /// A panel is taken `depth` rows at a time, one for each bit of a mask, and is at most `widest` vectors wide.
  static constexpr int depth = 64;
  static constexpr bool is_wide = lanes * sizeof(T) == 64;
  static constexpr int widest = is_wide ? 8 : 12;
  static_assert(depth == tile_rows);

  template <int Width>
  static HWY_INLINE void add_terms(V (&sums)[Width], std::uint64_t mask, const T* values, const T* panel) {
    for (; mask != 0; mask &= mask - 1) {
      const std::size_t k = std::countr_zero(mask);
      const V value = hn::Set(d, values[k]);
      const T* row = panel + k * Width * lanes;
      // Keeps the address in one register: Intel's processors split a multiply-add whose address takes two.
      asm("" : "+r"(row));
#pragma GCC unroll 16
      for (int v = 0; v < Width; ++v) sums[v] = hn::MulAdd(value, load(row + v * lanes), sums[v]);
    }
  }

  /// A tile's inputs in bands of `depth`, and within a band row after row.
  struct Bands {
    const T* values;
    const std::uint64_t* masks;
    int inputs;
    std::size_t rows;
  };

  /// Takes one panel of outputs through all bands. `results` has a row for each of the tile's.
  template <int Width>
  static void multiply_panel(const Bands& x, const T* panel, const T* bias, T* results) {
    constexpr std::size_t stride = Width * lanes;
    for (int first = 0; first < x.inputs; first += depth, panel += depth * stride) {
      for (std::size_t r = 0; r < x.rows; ++r) {
        // The next band's weights are read in no order that the processor could foresee. Those of a wide panel go only
        // to the second-level cache, or they would push this band's out of the first.
        for (std::size_t k = 0; k < stride; k += 64 / sizeof(T))
          __builtin_prefetch(panel + (depth + r) * stride + k, 0, is_wide ? 2 : 3);
        T* row = results + r * stride;
        const T* start = first == 0 ? bias : row;
        V sums[Width];
#pragma GCC unroll 16
        for (int v = 0; v < Width; ++v) sums[v] = load(start + v * lanes);
        add_terms(sums, x.masks[first + r], x.values + (first + r) * depth, panel);
#pragma GCC unroll 16
        for (int v = 0; v < Width; ++v) store(sums[v], row + v * lanes);
      }
    }
  }

  template <int Width>
  static void add_outer_panel(const Lines& lines, const T* panel, T* totals, bool adds) {
    const std::uint64_t present = ~std::uint64_t{0} >> (depth - lines.rows);
    for (int i = 0; i < lines.inputs; ++i, totals += lines.outputs) {
      for (std::size_t k = 0; k < Width * lanes; k += 64 / sizeof(T)) hwy::Prefetch(totals + lines.outputs + k);
      const T* values = lines.item<T>(0)[i];
      V sums[Width];
#pragma GCC unroll 16
      for (int v = 0; v < Width; ++v) sums[v] = all(0);
      add_terms(sums, M::not_zero(values, depth) & present, values, panel);
#pragma GCC unroll 16
      for (int v = 0; v < Width; ++v)
        store(adds ? hn::Add(load(totals + v * lanes), sums[v]) : sums[v], totals + v * lanes);
    }
  }

  template <int... Index>
  static constexpr auto list_kernels(std::integer_sequence<int, Index...>) {
    return std::array{std::pair(&multiply_panel<Index + 1>, &add_outer_panel<Index + 1>)...};
  }

  static const auto& kernels_of(int width) {
    static constexpr auto kernels = list_kernels(std::make_integer_sequence<int, widest>{});
    return kernels[width - 1];
  }

  /// Calls `visit(first output, vectors)` for panels of nearly equal width. The last comes first, since its padding
  /// spills into the next row of a matrix of totals.
  template <class Visit>
  static void for_each_panel(int outputs, Visit visit) {
    const int vectors = vectors_in(outputs);
    const int panels = (vectors + widest - 1) / widest;
    for (int k = panels - 1; k >= 0; --k) {
      const int first = vectors * k / panels;
      visit(first * static_cast<int>(lanes), vectors * (k + 1) / panels - first);
    }
  }

  static Bands cut_bands(const Lines& lines, T* values) {
    auto* masks = reinterpret_cast<std::uint64_t*>(values + round_up(lines.inputs, depth) * tile_rows);
    for (int first = 0; first < lines.inputs; first += depth) {
      T* band = values + first * tile_rows;
      M::gather_rows(lines.item<T>(0), lines.inputs, first, depth / lanes, lines.rows, band, depth);
      for (std::size_t r = 0; r < lines.rows; ++r) masks[first + r] = M::not_zero(band + r * depth, depth);
    }
    return {values, masks, lines.inputs, lines.rows};
  }

  static void dense(const Lines& lines, const Weights& weights, void* scratch) {
    T* results = static_cast<T*>(scratch);
    const Bands x = cut_bands(lines, results + tile_rows * widest * lanes);
    for_each_panel(lines.outputs, [&](int first, int width) {
      const std::size_t stride = width * lanes;
      const std::size_t count = std::min<std::size_t>(stride, lines.outputs - first);
      HWY_ALIGN std::array<T, widest * lanes> bias{};
      if (weights.bias) std::copy_n(static_cast<const T*>(weights.bias) + first, count, bias.data());
      kernels_of(width).first(x, static_cast<const T*>(weights.packed) + static_cast<std::size_t>(first) * lines.inputs,
                              bias.data(), results);
      if (weights.activation) {
        const std::array<void*, 2> all_results{results, results};
        weights.activation({all_results.data(), 1, 1, 1, lines.rows * stride});
      }
      HWY_ALIGN std::array<T, tile_rows> spare;
      std::array<T*, widest * lanes> y;
      std::fill(std::copy_n(lines.item<T>(0) + lines.inputs + first, count, y.begin()), y.end(), spare.data());
      for (std::size_t r = 0; r < lines.rows; r += lanes) {
        std::array<const T*, lanes> rows;
        for (std::size_t j = 0; j < lanes; ++j) rows[j] = results + std::min(r + j, lines.rows - 1) * stride;
        M::transpose(rows.data(), count, [&](std::size_t output) { return y[output] + r; });
      }
    });
  }

  static void outer_rows(const Lines& lines, void* totals, bool adds, void* scratch) {
    T* panel = static_cast<T*>(scratch);
    for_each_panel(lines.outputs, [&](int first, int width) {
      M::gather_rows(lines.item<T>(0) + lines.inputs, lines.outputs, first, width, lines.rows, panel, width * lanes);
      kernels_of(width).second(lines, panel, static_cast<T*>(totals) + first, adds);
    });
  }

  /// Panel after panel, and within a panel input after input.
  static void pack(const void* kernel, int inputs, int outputs, bool transposed, void* packed) {
    const T* from = static_cast<const T*>(kernel);
    const std::size_t height = inputs;
    for_each_panel(outputs, [&](int first, int width) {
      const std::size_t stride = width * lanes;
      const std::size_t count = std::min<std::size_t>(stride, outputs - first);
      T* panel = static_cast<T*>(packed) + first * height;
      // The results of the columns past the last output are dropped, so any weights serve there.
      for (std::size_t i = 0; i < height && !transposed; ++i) {
        for (std::size_t k = 0; k < stride; k += lanes)
          store(load(from + i * outputs + first + k), panel + i * stride + k);
      }
      HWY_ALIGN std::array<T, lanes> spare;
      for (std::size_t k = 0; k < stride && transposed; k += lanes) {
        std::array<const T*, lanes> columns;
        for (std::size_t j = 0; j < lanes; ++j) columns[j] = from + (first + std::min(k + j, count - 1)) * height;
        M::transpose(columns.data(), height,
                     [&](std::size_t i) { return i < height ? panel + i * stride + k : spare.data(); });
      }
    });
  }

  static constexpr SparseProducts table{dense, outer_rows, pack, 7 * lanes, is_wide ? 256 : 64};
};

}  // namespace

const SparseProducts* select_sparse_products(DType dtype) {
  return dtype == float32 ? &Sparse<float>::table : &Sparse<double>::table;
}
#else
const SparseProducts* select_sparse_products(DType) { return nullptr; }
#endif

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_sparse_products);
const SparseProducts* sparse_products(DType dtype) { return HWY_DYNAMIC_DISPATCH(select_sparse_products)(dtype); }

// The results of one panel; then for each input a line of values, and two elements for a 64-bit mask.
std::size_t sparse_scratch(int inputs) { return tile_rows * 128 + round_up(inputs, 64) * (tile_rows + 2); }

}  // namespace mixden::detail
#endif

// What the matrix products share. Highway compiles this header once for each instruction set.
#if defined(MIXDEN_KERNELS_PANELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MIXDEN_KERNELS_PANELS_INL
#undef MIXDEN_KERNELS_PANELS_INL
#else
#define MIXDEN_KERNELS_PANELS_INL
#endif

#include "kernels/lines.hpp"
#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {

template <class T>
struct Panels : Math<T> {
  using M = Math<T>;
  using V = typename M::V;
  using M::d, M::lanes, M::store;

  /// The next block's extent, at most `most`. The last two blocks share what is left equally, since a thin block has
  /// too few sums to hide the latency of a multiply-add.
  static int next_extent(int left, int most) { return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most; }

  /// Prefetches for a store. A plain prefetch leaves other cores' copies valid, so the store would still have to wait.
  static HWY_INLINE void fetch_to_write(const T* address) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    asm("prefetchw %0" : : "m"(*address));
#else
    __builtin_prefetch(address, 1);
#endif
  }

  /// Bit k is set if `values[k]` is not 0, or is NaN. `count` is at most 64, and the bits from there on mean nothing.
  static HWY_INLINE std::uint64_t not_zero(const T* values, std::size_t count) {
    std::uint64_t zeros = 0;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < count; k += lanes) {
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(d, hn::Eq(M::load(values + k), M::all(0)), bits.data());
      zeros |= (lanes > 8 ? std::uint64_t{bits[1]} << 8U | bits[0] : std::uint64_t{bits[0]}) << k;
    }
    return ~zeros;
  }

  static int vectors_in(std::size_t count) { return static_cast<int>((count + lanes - 1) / lanes); }

#if HWY_TARGET != HWY_SCALAR
  /// 128 bits from each of the lines 0, 4, 8, … (0, 2, 4, … for doubles), side by side.
  template <class Tag>
  static HWY_INLINE hn::Vec<Tag> load_pieces(Tag tag, const T* const* lines, std::size_t row) {
    if constexpr (hn::MaxLanes(Tag{}) * sizeof(T) <= 16) {
      return hn::LoadU(tag, lines[0] + row);
    } else {
      const hn::Half<Tag> half;
      return hn::Combine(tag, load_pieces(half, lines + hn::MaxLanes(half), row), load_pieces(half, lines, row));
    }
  }
#endif

  /// Turns `lanes` lines into one vector for each row, at `place(row)`. It may round `rows` up to a multiple of four.
  template <class Place>
  static HWY_INLINE void transpose(const T* const* lines, std::size_t rows, Place place) {
#if HWY_TARGET == HWY_SCALAR
    for (std::size_t r = 0; r < rows; ++r) *place(r) = lines[0][r];
#else
    for (std::size_t r = 0; r < rows; r += 16 / sizeof(T)) {
      const V a = load_pieces(d, lines, r);
      const V b = load_pieces(d, lines + 1, r);
      if constexpr (M::single) {
        const V c = load_pieces(d, lines + 2, r);
        const V e = load_pieces(d, lines + 3, r);
        const V low_even = hn::InterleaveLower(d, a, c);
        const V low_odd = hn::InterleaveLower(d, b, e);
        const V high_even = hn::InterleaveUpper(d, a, c);
        const V high_odd = hn::InterleaveUpper(d, b, e);
        store(hn::InterleaveLower(d, low_even, low_odd), place(r));
        store(hn::InterleaveUpper(d, low_even, low_odd), place(r + 1));
        store(hn::InterleaveLower(d, high_even, high_odd), place(r + 2));
        store(hn::InterleaveUpper(d, high_even, high_odd), place(r + 3));
      } else {
        store(hn::InterleaveLower(d, a, b), place(r));
        store(hn::InterleaveUpper(d, a, b), place(r + 1));
      }
    }
#endif
  }

  /// Transposes `width · lanes` lines, from line `first` on, into a matrix at `to` whose rows are `stride` apart. There
  /// are `count` lines, and columns past the last of them are 0.
  static HWY_INLINE void gather_rows(T* const* lines, int count, int first, int width, std::size_t rows, T* to,
                                     std::size_t stride) {
    HWY_ALIGN static constexpr std::array<T, tile_rows> zeros{};
    for (int w = 0; w < width; ++w) {
      std::array<const T*, lanes> sources;
      for (std::size_t j = 0, line = first + w * lanes; j < lanes; ++j, ++line)
        sources[j] = line < static_cast<std::size_t>(count) ? lines[line] : zeros.data();
      transpose(sources.data(), rows, [=](std::size_t r) { return to + w * lanes + r * stride; });
    }
  }
};

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

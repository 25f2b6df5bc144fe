#include "kernels/curves.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/curves.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T>
struct Curve : Math<T> {
  using M = Math<T>;
  using V = typename M::V;
  using M::all, M::d, M::lanes, M::load, M::store;
  using Index = hwy::MakeSigned<T>;
  /// A vector for the `curve_width` values of one row, or for as many of them as fit.
  static constexpr hn::CappedTag<T, curve_width> few{};
  static constexpr std::size_t few_lanes = hn::MaxLanes(few);

  static void locate_one(T* const* item, const T* knots, int count) {
    const T x = *item[0];
    Index span = 0;
    for (int k = 1; k + 1 < count; ++k) span += x >= knots[k] ? 1 : 0;
    *item[1] = std::bit_cast<T>(span);
    *item[2] = std::clamp<T>((x - knots[span]) / (knots[span + 1] - knots[span]), 0, 1);
  }

  /// Comparing with every knot is quicker than a binary search, whose loads differ from lane to lane.
  static void locate(const Lines& lines, void* shared, int count) {
    const T* knots = static_cast<const T*>(shared);
    T* const* item = lines.item<T>(0);
    if (lines.rows == 1) return locate_one(item, knots, count);
    const hn::RebindToSigned<typename M::D> ints;
    constexpr std::size_t together = std::min<std::size_t>(4, tile_rows / lanes);
    for (std::size_t first = 0; first < lines.rows; first += together * lanes) {
      V x[together];
      hn::Vec<decltype(ints)> spans[together];
      for (std::size_t v = 0; v < together; ++v) {
        x[v] = load(item[0] + first + v * lanes);
        spans[v] = hn::Zero(ints);
      }
      for (int k = 1; k + 1 < count; ++k) {
        const V knot = hn::Set(d, knots[k]);
        for (std::size_t v = 0; v < together; ++v) {
          spans[v] =
              hn::IfThenElse(hn::RebindMask(ints, hn::Ge(x[v], knot)), hn::Add(spans[v], hn::Set(ints, 1)), spans[v]);
        }
      }
      for (std::size_t v = 0; v < together; ++v) {
        const V low = hn::GatherIndex(d, knots, spans[v]);
        const V along = hn::Div(hn::Sub(x[v], low), hn::Sub(hn::GatherIndex(d, knots + 1, spans[v]), low));
        store(hn::BitCast(d, spans[v]), item[1] + first + v * lanes);
        store(M::minimum(M::maximum(along, all(0)), all(1)), item[2] + first + v * lanes);
      }
    }
  }

  static void interpolate(const Lines& lines, void* shared, int /*count*/) {
    T* const* item = lines.item<T>(0);
    const T* spans = item[0];
    const T* alongs = item[1];
    const std::size_t rows = lines.rows;
    HWY_ALIGN std::array<T, curve_width * tile_rows> by_row;
    for (std::size_t r = 0; r < rows; ++r) {
      const T* low = static_cast<const T*>(shared) + std::bit_cast<Index>(spans[r]) * curve_width;
      for (std::size_t k = 0; k < curve_width; k += few_lanes) {
        const auto start = hn::LoadU(few, low + k);
        const auto rise = hn::Sub(hn::LoadU(few, low + curve_width + k), start);
        hn::StoreU(hn::MulAdd(rise, hn::Set(few, alongs[r]), start), few, &by_row[r * curve_width + k]);
      }
    }
    for (std::size_t k = 0; rows == 1 && k < curve_width; ++k) *item[2 + k] = by_row[k];
    for (std::size_t r = 0; rows > 1 && r < rows; r += lanes) {
      V values[curve_width];
      hn::LoadInterleaved4(d, &by_row[r * curve_width], values[0], values[1], values[2], values[3]);
      for (std::size_t k = 0; k < curve_width; ++k) store(values[k], item[2 + k] + r);
    }
  }

  static void distribute(const Lines& lines, void* totals, int /*count*/) {
    T* const* item = lines.item<T>(0);
    const T* spans = item[0];
    const T* alongs = item[1];
    const std::size_t rows = lines.rows;
    HWY_ALIGN std::array<T, curve_width * tile_rows> by_row;
    for (std::size_t r = 0; r < rows; r += lanes) {
      hn::StoreInterleaved4(load(item[2] + r), load(item[3] + r), load(item[4] + r), load(item[5] + r), d,
                            &by_row[r * curve_width]);
    }
    for (std::size_t r = 0; r < rows; ++r) {
      T* low = static_cast<T*>(totals) + std::bit_cast<Index>(spans[r]) * curve_width;
      const auto along = hn::Set(few, alongs[r]);
      for (std::size_t k = 0; k < curve_width; k += few_lanes) {
        const auto slope = hn::LoadU(few, &by_row[r * curve_width + k]);
        const auto upper = hn::Mul(slope, along);
        hn::StoreU(hn::Add(hn::LoadU(few, low + k), hn::Sub(slope, upper)), few, low + k);
        hn::StoreU(hn::Add(hn::LoadU(few, low + curve_width + k), upper), few, low + curve_width + k);
      }
    }
  }

  static constexpr Curves table{locate, interpolate, distribute};
};

}  // namespace

const Curves* select_curves(DType dtype) { return dtype == float32 ? &Curve<float>::table : &Curve<double>::table; }

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_curves);
const Curves& curve_kernels(DType dtype) { return *HWY_DYNAMIC_DISPATCH(select_curves)(dtype); }

}  // namespace mixden::detail
#endif

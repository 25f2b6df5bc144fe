#include "kernels/gates.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gates.cpp"
#include <hwy/foreach_target.h>

#include "kernels/noise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T>
struct Gate : Math<T> {
  using M = Math<T>;
  using V = typename M::V;
  using M::all, M::lanes, M::load, M::store;

  /// Unlike `Math::sigmoid`, it gives 0 where the true value is subnormal, which spares a branch.
  static HWY_INLINE V sigmoid(V x) {
    const V e = M::exp_or_zero(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, all(0)), e, all(1)), hn::Add(e, all(1)));
  }

  template <bool Silu, bool Slope, bool Drops>
  static HWY_INLINE void run(const Lines& lines, const Noise<T>* noise, Dropping dropping) {
    const std::size_t rows = lines.rows;
    const int items = lines.items;
    const V rate = all(dropping.rate);
    const V gain = all(dropping.gain);
    T* const* item = lines.item<T>(0);
    for (int i = 0; i < items; ++i, item += Slope ? 3 : 2) {
      const T* input = item[0];
      T* result = item[1];
      T* slopes = item[Slope ? 2 : 1];
      for (std::size_t r = 0; r < rows; r += lanes) {
        V y = load(input + r);
        V slope = all(1);
        if constexpr (Silu) {
          const V share = sigmoid(y);
          y = hn::Mul(y, share);
          slope = hn::Add(share, hn::NegMulAdd(y, share, y));
        }
        if constexpr (Drops) {
          const auto is_dropped = hn::Lt(noise->at(r, i), rate);
          y = hn::IfThenZeroElse(is_dropped, hn::Mul(y, gain));
          slope = hn::IfThenZeroElse(is_dropped, hn::Mul(slope, gain));
        }
        store(y, result + r);
        if (Slope) store(slope, slopes + r);
      }
    }
  }

  template <bool Slope>
  static HWY_FLATTEN void silu(const Lines& lines) {
    run<true, Slope, false>(lines, nullptr, {});
  }

  template <bool Silu>
  static HWY_FLATTEN void drop(const Lines& lines, const std::uint64_t* keys, Dropping dropping) {
    const Noise<T> noise(keys);
    run<Silu, true, true>(lines, &noise, dropping);
  }

  static constexpr Gates table{silu<false>, silu<true>, drop<false>, drop<true>};
};

}  // namespace

const Gates* select_gates(DType dtype) { return dtype == float32 ? &Gate<float>::table : &Gate<double>::table; }

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_gates);
const Gates& gates(DType dtype) { return *HWY_DYNAMIC_DISPATCH(select_gates)(dtype); }

}  // namespace mixden::detail
#endif

#include "kernels/reductions.hpp"

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/reductions.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T>
struct Reduce : Math<T> {
  using M = Math<T>;
  using V = typename M::V;
  using M::all, M::d, M::lanes, M::load, M::store;

  template <bool Largest>
  static void across_lines(const Lines& lines) {
    const int inputs = lines.inputs;
    for (int i = 0; i < lines.items; ++i) {
      T* const* item = lines.item<T>(i);
      for (std::size_t r = 0; r < lines.rows; r += lanes) {
        V result = load(item[0] + r);
        for (int k = 1; k < inputs; ++k) {
          result = Largest ? M::maximum(result, load(item[k] + r)) : hn::Add(result, load(item[k] + r));
        }
        store(result, item[inputs] + r);
      }
    }
  }

  static void dot(const Lines& lines) {
    const int inputs = lines.inputs;
    for (int i = 0; i < lines.items; ++i) {
      T* const* item = lines.item<T>(i);
      for (std::size_t r = 0; r < lines.rows; r += lanes) {
        V result = all(0);
        for (int k = 0; k < inputs; k += 2) result = hn::MulAdd(load(item[k] + r), load(item[k + 1] + r), result);
        store(result, item[inputs] + r);
      }
    }
  }

  static void convert(const Lines& lines) {
    using Other = std::conditional_t<M::single, double, float>;
    for (int i = 0; i < lines.items; ++i) {
      const Other* from = lines.item<Other>(i)[0];
      T* to = lines.item<T>(i)[1];
      for (std::size_t r = 0; r < lines.rows; ++r) to[r] = static_cast<T>(from[r]);
    }
  }

  static void spread(const Lines& lines, const void* values) {
    for (int i = 0; i < lines.items; ++i) {
      const V value = hn::Set(d, static_cast<const T*>(values)[i]);
      T* line = *lines.item<T>(i);
      for (std::size_t r = 0; r < lines.rows; r += lanes) store(value, line + r);
    }
  }

  enum class Term { value, square, zero_if_finite };

  template <Term term>
  static HWY_INLINE V add(V sum, V x) {
    return term == Term::value ? hn::Add(sum, x) : hn::MulAdd(x, term == Term::square ? x : all(0), sum);
  }

  template <Term term>
  static double fold(const void* values, std::size_t count) {
    const T* x = static_cast<const T*>(values);
    // Four running sums hide the latency of the addition.
    V sums[4] = {all(0), all(0), all(0), all(0)};
    std::size_t i = 0;
    for (; i + 4 * lanes <= count; i += 4 * lanes) {
      for (std::size_t k = 0; k < 4; ++k) sums[k] = add<term>(sums[k], load(x + i + k * lanes));
    }
    V sum = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
    for (; i + lanes <= count; i += lanes) sum = add<term>(sum, load(x + i));
    if (i < count) sum = add<term>(sum, hn::IfThenElseZero(hn::FirstN(d, count - i), load(x + i)));
    return hn::GetLane(hn::SumOfLanes(d, sum));
  }

  static void sum_rows(const Lines& lines, void* totals) {
    for (int i = 0; i < lines.items; ++i) {
      static_cast<T*>(totals)[i] += static_cast<T>(fold<Term::value>(*lines.item<T>(i), lines.rows));
    }
  }

  static bool all_finite(const void* values, std::size_t count) {
    return fold<Term::zero_if_finite>(values, count) == 0;
  }

  static constexpr Reductions table{across_lines<false>, across_lines<true>, dot,       convert, spread, sum_rows,
                                    fold<Term::value>,   fold<Term::square>, all_finite};
};

}  // namespace

const Reductions* select_reductions(DType dtype) {
  return dtype == float32 ? &Reduce<float>::table : &Reduce<double>::table;
}

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_reductions);
const Reductions& reductions(DType dtype) { return *HWY_DYNAMIC_DISPATCH(select_reductions)(dtype); }

}  // namespace mixden::detail
#endif

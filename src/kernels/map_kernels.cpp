#include "kernels/map.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/map_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T, Map F, class V = typename Math<T>::V>
HWY_INLINE V compute(V a, V b, V c) {
  using M = Math<T>;
  const V zero = M::all(0);
  const V one = M::all(1);
  switch (F) {
#define MIXDEN_DEFINE(name, arguments, plain, vector) \
  case Map::name:                                     \
    return vector;
    MIXDEN_MAPS(MIXDEN_DEFINE)
#undef MIXDEN_DEFINE
  }
  return zero;
}

template <class T, Map F, int Arity>
HWY_FLATTEN void run_map(const Lines& lines) {
  using M = Math<T>;
  const std::size_t rows = lines.rows;
  const int items = lines.items;
  T* const* item = lines.item<T>(0);
  for (int i = 0; i < items; ++i, item += Arity + 1) {
    const T* a = item[0];
    const T* b = item[Arity > 1 ? 1 : 0];
    const T* c = item[Arity > 2 ? 2 : 0];
    T* out = item[Arity];
    const auto put = [=](std::size_t r)
                         HWY_ATTR { M::store(compute<T, F>(M::load(a + r), M::load(b + r), M::load(c + r)), out + r); };
    // Functions of several arguments are so short that the loop would cost as much as they do.
    if (Arity > 1 && rows == tile_rows) {
#pragma GCC unroll 8
      for (std::size_t r = 0; r < tile_rows; r += M::lanes) put(r);
    } else {
      for (std::size_t r = 0; r < rows; r += M::lanes) put(r);
    }
  }
}

}  // namespace

LineKernel select_map(Map map, DType dtype) {
  switch (map) {
#define MIXDEN_SELECT(name, arguments, ...) \
  case Map::name:                           \
    return dtype == float32 ? run_map<float, Map::name, arguments> : run_map<double, Map::name, arguments>;
    MIXDEN_MAPS(MIXDEN_SELECT)
#undef MIXDEN_SELECT
  }
  return nullptr;
}

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_map);
LineKernel map_kernel(Map map, DType dtype) { return HWY_DYNAMIC_DISPATCH(select_map)(map, dtype); }

}  // namespace mixden::detail
#endif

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
    case Map::negate:
      return hn::Neg(a);
    case Map::abs:
      return hn::Abs(a);
    case Map::floor:
      return hn::Floor(a);
    case Map::square:
      return hn::Mul(a, a);
    case Map::sqrt:
      return hn::Sqrt(a);
    case Map::exp:
      return M::exp(a);
    case Map::expm1:
      return M::expm1(a);
    case Map::log:
      return M::log(a);
    case Map::log1p:
      return M::log1p(a);
    case Map::sin:
      return M::sin(a);
    case Map::cos:
      return M::cos(a);
    case Map::erfc:
      return M::erfc(a);
    case Map::log1pmx:
      return M::log1pmx(a);
    case Map::erfcx:
      return M::erfcx(a);
    case Map::lgamma:
      return M::lgamma(a);
    case Map::digamma:
      return M::digamma(a);
    case Map::stirling:
      return M::stirling(a);
    case Map::stirling_derivative:
      return M::stirling_derivative(a);
    case Map::tanh:
      return M::tanh(a);
    case Map::sigmoid:
      return M::sigmoid(a);
    case Map::softplus:
      return M::softplus(a);
    case Map::relu:
      return M::relu(a);
    case Map::elu:
      return M::elu(a);
    case Map::add:
      return hn::Add(a, b);
    case Map::subtract:
      return hn::Sub(a, b);
    case Map::multiply:
      return hn::Mul(a, b);
    case Map::divide:
      return hn::Div(a, b);
    case Map::maximum:
      return M::maximum(a, b);
    case Map::minimum:
      return M::minimum(a, b);
    case Map::less:
      return hn::IfThenElseZero(hn::Lt(a, b), one);
    case Map::less_equal:
      return hn::IfThenElseZero(hn::Le(a, b), one);
    case Map::equal:
      return hn::IfThenElseZero(hn::Eq(a, b), one);
    case Map::chain:
      return M::chain(a, b);
    case Map::tanh_slope:
      return M::chain(a, hn::NegMulAdd(b, b, one));
    case Map::sigmoid_slope:
      return M::chain(a, hn::Mul(b, hn::Sub(one, b)));
    case Map::softplus_slope:
      return M::chain(a, hn::Neg(M::expm1_of_negative(hn::Neg(b))));
    case Map::relu_slope:
      return hn::IfThenElseZero(hn::Gt(b, zero), a);
    case Map::elu_slope:
      return hn::IfThenElse(hn::Lt(b, zero), hn::Mul(a, hn::Add(b, one)), a);
    case Map::where:
      return hn::IfThenElse(hn::Eq(a, zero), c, b);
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
    for (std::size_t r = 0; r < rows; r += M::lanes) {
      M::store(compute<T, F>(M::load(a + r), M::load(b + r), M::load(c + r)), out + r);
    }
  }
}

}  // namespace

LineKernel select_map(Map map, DType dtype) {
  switch (map) {
#define MIXDEN_SELECT(name, arguments) \
  case Map::name:                      \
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

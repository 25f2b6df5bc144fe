#include "kernels/updates.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/updates.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

enum class Rule { sgd, nesterov, rmsprop, adam };

/// √v. With 512-bit vectors, a square root and a division take longer than all the rest of a step. AVX-512 defines its
/// estimate of 1/√v exactly, and one Newton step brings that to within two units of the last place.
template <class T, class V>
HWY_INLINE V root_of(V v) {
  using M = Math<T>;
  if constexpr (M::single && M::lanes == 16) {
    const V finite = hn::Min(v, M::all(M::Limits::max()));
    const V inverse = hn::ApproximateReciprocalSqrt(hn::Max(finite, M::all(M::Limits::min())));
    const V root = hn::Mul(finite, inverse);
    return hn::MulAdd(hn::NegMulAdd(root, root, finite), hn::Mul(inverse, M::all(0.5)), root);
  } else {
    return hn::Sqrt(v);
  }
}

template <class T, Rule rule>
void update(const Update& step) {
  using M = Math<T>;
  using V = typename M::V;
  T* weights = static_cast<T*>(step.weights);
  T* first = static_cast<T*>(step.first);
  T* second = static_cast<T*>(step.second);
  const T* gradient = static_cast<const T*>(step.gradient);
  const V scale = M::all(step.gradient_scale);
  const V limit = M::all(step.gradient_limit);
  const V shrink = M::all(step.shrink);
  const V rate = M::all(step.rate);
  const V epsilon = M::all(step.epsilon);
  const V first_decay = M::all(step.first_decay);
  const V first_gain = M::all(1 - step.first_decay);
  const V second_gain = M::all(1 - step.second_decay);
  const std::size_t count = step.count;
  for (std::size_t i = 0; i < count; i += M::lanes) {
    V g = hn::Clamp(hn::Mul(M::load(gradient + i), scale), hn::Neg(limit), limit);
    // What follows a gradient in memory may be another one; the padding of the weights must stay zero.
    if (i + M::lanes > count) g = hn::IfThenElseZero(hn::FirstN(M::d, count - i), g);
    V m = M::load(first + i);
    V change;
    if constexpr (rule == Rule::sgd || rule == Rule::nesterov) {
      m = hn::MulSub(first_decay, m, hn::Mul(rate, g));
      change = rule == Rule::sgd ? m : hn::MulSub(first_decay, m, hn::Mul(rate, g));
    } else {
      V v = M::load(second + i);
      v = hn::MulAdd(hn::MulSub(g, g, v), second_gain, v);
      M::store(v, second + i);
      if constexpr (rule == Rule::rmsprop) {
        m = hn::MulAdd(first_decay, m, hn::Div(hn::Mul(rate, g), hn::Sqrt(hn::Add(v, epsilon))));
        change = hn::Neg(m);
      } else {
        m = hn::MulAdd(hn::Sub(g, m), first_gain, m);
        change = hn::Neg(hn::Div(hn::Mul(rate, m), hn::Add(root_of<T>(v), epsilon)));
      }
    }
    M::store(m, first + i);
    M::store(hn::MulAdd(M::load(weights + i), shrink, change), weights + i);
  }
}

template <class T>
void approach(void* average, const void* values, std::size_t count, double gain) {
  using M = Math<T>;
  for (std::size_t i = 0; i < count; i += M::lanes) {
    T* to = static_cast<T*>(average) + i;
    M::store(hn::MulAdd(hn::Sub(M::load(static_cast<const T*>(values) + i), M::load(to)), M::all(gain), M::load(to)),
             to);
  }
}

template <class T>
constexpr Updates update_table{update<T, Rule::sgd>, update<T, Rule::nesterov>, update<T, Rule::rmsprop>,
                               update<T, Rule::adam>, approach<T>};

}  // namespace

const Updates* select_updates(DType dtype) { return dtype == float32 ? &update_table<float> : &update_table<double>; }

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_updates);
const Updates& updates(DType dtype) { return *HWY_DYNAMIC_DISPATCH(select_updates)(dtype); }

}  // namespace mixden::detail
#endif

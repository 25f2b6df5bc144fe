// Quantiles of mixtures of normals, with rows across the lanes. Highway compiles this header once for each instruction
// set.
#if defined(MIXDEN_NUMERICS_MIXTURE_QUANTILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MIXDEN_NUMERICS_MIXTURE_QUANTILE_INL
#undef MIXDEN_NUMERICS_MIXTURE_QUANTILE_INL
#else
#define MIXDEN_NUMERICS_MIXTURE_QUANTILE_INL
#endif

#include <algorithm>
#include <utility>

#include "distributions/numerics/special.hpp"
#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {

/// Halley's method on the logarithm of the smaller tail, with bisection wherever that leaves the bracket or is slow.
/// A lane that has finished stays as it is, so a row's result does not depend on its neighbours.
template <class T>
struct MixtureQuantile : Math<T> {
  using M = Math<T>;
  using V = typename M::V;
  using M::all, M::d, M::lanes, M::load, M::store;

  /// The normal scores of the tails. Rows mostly share one level, so the last is remembered.
  struct Scores {
    T last = -1;
    T score = 0;

    HWY_INLINE V operator()(V tails) {
      std::array<T, lanes> values;
      store(tails, values.data());
      for (T& value : values) {
        if (value != last) score = value >= 0 ? standard_normal_quantile(value) : NAN;
        last = std::exchange(value, score);
      }
      return load(values.data());
    }
  };

  /// erfc(a) and exp(−a²), from one exponential. Its rounding moves a quantile by less than the last place.
  static HWY_INLINE V erfc_and_bell(V a, V& bell) {
    const V size = hn::Min(hn::Abs(a), all(28));
    // The quick exponential stops short of the subnormal numbers, but its square reaches them.
    const V root = M::exp_or_zero(hn::Mul(hn::Mul(size, size), all(-0.5)));
    bell = hn::Mul(root, root);
    const V beyond = hn::Mul(M::fitted_erfcx(size), bell);
    return M::keep_nan(a, hn::IfThenElse(hn::Lt(a, all(0)), hn::Sub(all(2), beyond), beyond));
  }

  /// The components for one SIMD vector of rows. Successive locations, and successive scales, are `stride` lines apart.
  struct Normals {
    T* const* weights;
    T* const* locs;
    T* const* scales;
    int stride;
    int count;
    std::size_t row;

    HWY_INLINE V weight(int k) const { return load(weights[k] + row); }
    HWY_INLINE V loc(int k) const { return load(locs[k * stride] + row); }
    HWY_INLINE V scale(int k) const { return load(scales[k * stride] + row); }
  };

  /// An upper quantile is a lower one of the mirror image, which `sign` selects.
  struct Level {
    /// Lanes beyond the rows get NaN.
    HWY_INLINE Level(const T* probabilities, std::size_t rows) {
      const V probability = hn::IfThenElse(hn::FirstN(d, std::min(lanes, rows)), load(probabilities), all(NAN));
      const auto upper = hn::Gt(probability, all(0.5));
      sign = hn::IfThenElse(upper, all(-1), all(1));
      tail = hn::IfThenElse(upper, hn::Sub(all(1), probability), probability);
    }

    V sign;
    V tail;
  };

  /// The value beyond which the normals, whose weights add up to `total`, have the probability `level.tail`. `scratch`
  /// holds two vectors for each normal.
  static HWY_INLINE V solve(const Normals& normals, V total, const Level& level, Scores& scores, T* scratch) {
    const int count = normals.count;
    const V sign = level.sign;
    const V target = level.tail;
    const V score = scores(hn::Div(target, total));

    // The quantile lies between the least and the greatest of the components' own.
    V low = all(INFINITY);
    V high = all(-INFINITY);
    V x = all(0);
    V finest = all(INFINITY);
    for (int k = 0; k < count; ++k) {
      const V weight = normals.weight(k);
      const V loc = hn::Mul(sign, normals.loc(k));
      const V scale = normals.scale(k);
      const V own = hn::IfThenElse(hn::Gt(scale, all(0)), hn::MulAdd(scale, score, loc), all(NAN));
      const auto absent = hn::Eq(weight, all(0));
      low = hn::IfThenElse(absent, low, M::minimum(low, own));
      high = hn::IfThenElse(absent, high, M::maximum(high, own));
      finest = hn::IfThenElse(absent, finest, M::minimum(finest, scale));
      x = hn::Add(x, M::chain(weight, own));
      store(loc, scratch + 2 * k * lanes);
      store(hn::Div(all(std::numbers::sqrt2 / 2), scale), scratch + (2 * k + 1) * lanes);
    }
    x = hn::Div(x, total);
    auto active = hn::And(hn::Lt(low, high), hn::IsFinite(x));
    x = hn::IfThenElse(hn::IsNaN(x), x, M::minimum(M::maximum(x, low), high));

    V last = all(INFINITY);
    V allowed = last;
    // Enough for bisection across all exponents.
    for (int iteration = 0; iteration < 4400 && !hn::AllFalse(d, active); ++iteration) {
      V tail = all(0);
      V density = all(0);
      V rise = all(0);
      for (int k = 0; k < count; ++k) {
        const V weight = normals.weight(k);
        const V rate = load(scratch + (2 * k + 1) * lanes);
        const V a = hn::Mul(hn::Sub(load(scratch + 2 * k * lanes), x), rate);
        V height;
        const V twice_below = erfc_and_bell(a, height);
        const V own = M::chain(weight, hn::Mul(rate, height));
        tail = hn::Add(tail, M::chain(weight, twice_below));
        density = hn::Add(density, own);
        rise = hn::Add(rise, M::chain(own, hn::Mul(a, rate)));
      }
      const V gap = M::log(hn::Div(tail, hn::Add(target, target)));
      const auto short_of = hn::Lt(gap, all(0));
      low = hn::IfThenElse(short_of, x, low);
      high = hn::IfThenElse(short_of, high, x);
      const V length = hn::Div(tail, hn::Mul(density, all(2 * std::numbers::inv_sqrtpi)));
      const V straight = M::chain(gap, length);
      // Half the second derivative over the first, times the step. Where this is large, Newton's step is safer.
      const V bend = hn::NegMulAdd(gap, all(0.5), hn::Mul(straight, hn::Div(rise, density)));
      const auto is_near = hn::Lt(hn::Abs(bend), all(0.5));
      const V step = hn::IfThenElse(is_near, hn::Div(straight, hn::Sub(all(1), bend)), straight);
      const V stepped = hn::Sub(x, step);
      // The error after a step is of the order of its cube over the square of the narrowest scale.
      const auto converged = hn::Le(hn::Abs(step), hn::Mul(finest, all(M::single ? 1e-3 : 1e-6)));
      const auto inside = hn::And(hn::And(hn::Lt(low, stepped), hn::Lt(stepped, high)), hn::Lt(hn::Abs(step), allowed));
      const V next =
          hn::IfThenElse(hn::Or(converged, inside), stepped, hn::MulAdd(low, all(0.5), hn::Mul(high, all(0.5))));
      allowed = hn::Mul(last, all(0.5));
      last = hn::Abs(hn::Sub(next, x));
      x = hn::IfThenElse(active, next, x);
      active = hn::And(hn::AndNot(converged, active), hn::And(hn::Lt(low, next), hn::Lt(next, high)));
    }
    return hn::Add(hn::Mul(sign, x), all(0));
  }
};

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

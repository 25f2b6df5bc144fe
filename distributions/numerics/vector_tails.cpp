#include "distributions/numerics/vector_tails.hpp"

#include <algorithm>
#include <cfloat>

#include "distributions/numerics/formulas.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "distributions/numerics/vector_tails.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

using M = Math<double>;
using V = M::V;
using Mask = hn::Mask<M::D>;
constexpr int lanes = M::lanes;

/// A tail that needs more terms is left as NaN, for the scalar functions.
constexpr int most_terms = 400;
/// Below this shape, one minus the larger tail would lose too many digits.
constexpr double least_shape = 0.01;

/// Lanes beyond the block's size repeat the first, so that they take no more terms than it does.
HWY_INLINE V load(const TailBlock& block, const TailBlock::Column& column, int first) {
  return hn::IfThenElse(hn::FirstN(M::d, std::min(lanes, block.size - first)), M::load(&column[first]),
                        M::all(column[first]));
}

HWY_INLINE void store_tails(TailBlock& block, int first, V tail, Mask is_lower) {
  const V other = hn::Sub(M::all(1), tail);
  M::store(hn::IfThenElse(is_lower, tail, other), &block.lower[first]);
  M::store(hn::IfThenElse(is_lower, other, tail), &block.upper[first]);
}

// `stirling` and `deviance` are long and have several callers, so they are not inlined.
HWY_NOINLINE V stirling(V x) { return M::stirling(x); }

/// As `formulas::deviance`.
HWY_NOINLINE V deviance(V x, V m) {
  const V change = hn::Div(hn::Sub(m, x), x);
  const V far = hn::Sub(M::log(hn::Div(m, x)), change);
  return hn::Mul(hn::Neg(x), hn::IfThenElse(hn::Lt(change, M::all(-0.5)), far, M::log1pmx(change)));
}

/// first + a₁ / (b₁ + a₂ / (b₂ + …)) by Steed's method, in the active lanes. `terms(m, a, b)` sets aₘ and bₘ.
template <class Terms>
HWY_INLINE V continued_fraction(V first, Mask active, Terms terms) {
  V a;
  V b;
  terms(1, a, b);
  V ratio = hn::Div(M::all(1), b);
  V change = hn::Mul(a, ratio);
  V value = hn::Add(first, change);
  for (int m = 2; m < most_terms && !hn::AllFalse(M::d, active); ++m) {
    terms(m, a, b);
    const V scaled = hn::Mul(a, ratio);
    ratio = hn::Div(M::all(1), hn::Add(b, scaled));
    change = hn::Mul(change, hn::Neg(hn::Mul(scaled, ratio)));
    value = hn::Add(value, change);
    active = hn::And(active, hn::Gt(hn::Abs(change), hn::Mul(value, M::all(DBL_EPSILON))));
  }
  return hn::IfThenElse(active, M::all(NAN), value);
}

/// Legendre's fraction: the upper tail of a gamma is the factor over it.
struct GammaTerms {
  V shape;
  V x;

  HWY_INLINE void operator()(int m, V& a, V& b) const {
    a = hn::Mul(M::all(m), hn::Sub(shape, M::all(m)));
    b = hn::Add(hn::Sub(x, shape), M::all(2 * m + 1));
  }
};

/// The terms of `beta_fraction` in special.cpp.
struct BetaTerms {
  V p;
  V q;
  V x;
  V gap;
  /// 1 / (p + 2m − 1), which the step before has worked out.
  V inverse;

  HWY_INLINE void operator()(int step, V& a, V& b) {
    const V m = M::all(step);
    const V shared = hn::Mul(hn::Mul(hn::Mul(m, x), hn::Sub(q, m)), inverse);
    const V raised = hn::Add(p, M::all(step - 1));
    a = hn::Mul(hn::Mul(hn::Mul(raised, inverse), hn::Mul(hn::Add(raised, q), x)), shared);
    inverse = hn::Div(M::all(1), hn::Add(p, M::all(2 * step + 1)));
    const V rest = hn::MulAdd(m, hn::Sub(M::all(2), x), hn::Add(gap, M::all(1)));
    b = hn::MulAdd(hn::Mul(hn::Add(p, m), inverse), rest, hn::Add(m, shared));
  }
};

/// Σ xⁿ / (a (a + 1) … (a + n)), in the active lanes. The lower tail of a gamma is the factor times it.
HWY_INLINE V gamma_series(V a, V x, Mask active) {
  V term = hn::Div(M::all(1), a);
  V sum = term;
  for (int n = 1; n < most_terms && !hn::AllFalse(M::d, active); ++n) {
    term = hn::Mul(term, hn::Div(x, hn::Add(a, M::all(n))));
    sum = hn::Add(sum, term);
    active = hn::And(active, hn::Gt(term, hn::Mul(sum, M::all(DBL_EPSILON / 4))));
  }
  return hn::IfThenElse(active, M::all(NAN), sum);
}

}  // namespace

void run_normal_tails(TailBlock& block, Wanted wanted) {
  for (int i = 0; i < block.size; i += lanes) {
    const V z = load(block, block.x, i);
    const V height = M::exp_or_zero(hn::Mul(hn::Mul(z, z), M::all(-0.5)));
    M::store(hn::Mul(height, M::all(std::numbers::inv_sqrtpi / std::numbers::sqrt2)), &block.factor[i]);
    if (wanted == Wanted::factor) continue;
    // Beyond 28 the height is 0, and the fit would not hold.
    const V scaled = M::fitted_erfcx(hn::Min(hn::Mul(hn::Abs(z), M::all(std::numbers::sqrt2 / 2)), M::all(28)));
    store_tails(block, i, hn::Mul(hn::Mul(height, M::all(0.5)), scaled), hn::Lt(z, M::all(0)));
  }
}

void run_gamma_tails(TailBlock& block, Wanted wanted) {
  for (int i = 0; i < block.size; i += lanes) {
    const V a = load(block, block.a, i);
    const V x = load(block, block.x, i);
    const V factor = hn::Mul(M::exp_or_zero(hn::Neg(hn::Add(deviance(a, x), stirling(a)))),
                             hn::Sqrt(hn::Mul(a, M::all(std::numbers::inv_pi / 2))));
    M::store(factor, &block.factor[i]);
    if (wanted == Wanted::factor) continue;
    // The fraction is slow for a small x, so the series reaches a little beyond the mean.
    const Mask is_lower = hn::Lt(x, hn::Add(a, M::all(3)));
    const V series = gamma_series(a, x, is_lower);
    const V fraction = continued_fraction(hn::Add(hn::Sub(x, a), M::all(1)), hn::Not(is_lower), GammaTerms{a, x});
    const V tail = hn::IfThenElse(is_lower, hn::Mul(factor, series), hn::Div(factor, fraction));
    store_tails(block, i, hn::IfThenElse(hn::Lt(a, M::all(least_shape)), M::all(NAN), tail), is_lower);
  }
}

void run_beta_tails(TailBlock& block, Wanted wanted) {
  for (int i = 0; i < block.size; i += lanes) {
    const V a = load(block, block.a, i);
    const V b = load(block, block.b, i);
    const V x = load(block, block.x, i);
    const V y = load(block, block.y, i);
    const V n = hn::Add(a, b);
    const V exponent = hn::Sub(hn::Sub(stirling(n), hn::Add(stirling(a), stirling(b))),
                               hn::Add(deviance(a, hn::Mul(n, x)), deviance(b, hn::Mul(n, y))));
    const V factor = hn::Mul(M::exp_or_zero(M::minimum(exponent, M::all(0))),
                             hn::Sqrt(hn::Mul(hn::Mul(a, hn::Div(b, n)), M::all(std::numbers::inv_pi / 2))));
    M::store(factor, &block.factor[i]);
    if (wanted == Wanted::factor) continue;
    // The fraction is quick below x = (a + 1) / (a + b + 2). Above that, the two sides change roles.
    const V gap = hn::Sub(hn::Mul(a, y), hn::Mul(b, x));
    const Mask is_lower = hn::Gt(gap, hn::Sub(x, y));
    const V p = hn::IfThenElse(is_lower, a, b);
    const BetaTerms terms{p, hn::IfThenElse(is_lower, b, a), hn::IfThenElse(is_lower, x, y),
                          hn::IfThenElse(is_lower, gap, hn::Neg(gap)), hn::Div(M::all(1), hn::Add(p, M::all(1)))};
    const V first = hn::Mul(hn::Mul(p, terms.inverse), hn::Add(terms.gap, M::all(1)));
    const V tail = hn::Div(factor, continued_fraction(first, hn::Gt(factor, M::all(0)), terms));
    store_tails(block, i, hn::IfThenElse(hn::Lt(p, M::all(least_shape)), M::all(NAN), tail), is_lower);
  }
}

void run_recurring_masses(TailBlock& block, double first, std::span<double> masses) {
  const int count = static_cast<int>(masses.size());
  std::array<double, most_masses_at_once> inverses;
  for (int k = 0; k < count; ++k) inverses[k] = 1 / (first + k + 1);
  // Each lane has sums of its own until the end.
  std::array<double, std::size_t{most_masses_at_once} * lanes> sums;
  std::fill_n(sums.begin(), count * lanes, 0.0);
  for (int i = 0; i < block.size; i += lanes) {
    const V success = load(block, block.y, i);
    const V dispersion = load(block, block.a, i);
    V mass = hn::IfThenElseZero(hn::FirstN(M::d, std::min(lanes, block.size - i)), M::load(&block.factor[i]));
    V at = M::all(first);
    for (int k = 0; k < count; ++k, at = hn::Add(at, M::all(1))) {
      M::store(hn::Add(M::load(&sums[k * lanes]), mass), &sums[k * lanes]);
      mass = hn::Mul(mass, hn::Mul(hn::Mul(hn::Add(at, dispersion), success), M::all(inverses[k])));
    }
  }
  for (int k = 0; k < count; ++k) masses[k] += hn::GetLane(hn::SumOfLanes(M::d, M::load(&sums[k * lanes])));
}

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(run_normal_tails);
HWY_EXPORT(run_gamma_tails);
HWY_EXPORT(run_beta_tails);
HWY_EXPORT(run_recurring_masses);

void normal_tails(TailBlock& block, Wanted wanted) { HWY_DYNAMIC_DISPATCH(run_normal_tails)(block, wanted); }

void gamma_tails(TailBlock& block, Wanted wanted) {
  HWY_DYNAMIC_DISPATCH(run_gamma_tails)(block, wanted);
  for (int i = 0; i < block.size && wanted != Wanted::factor; ++i) {
    if (!std::isnan(block.lower[i])) continue;
    const double log_lower = formulas::log_gamma_tail(block.a[i], block.x[i], Side::lower);
    block.lower[i] = std::exp(log_lower);
    block.upper[i] = -std::expm1(log_lower);
  }
}

void beta_tails(TailBlock& block, Wanted wanted) {
  HWY_DYNAMIC_DISPATCH(run_beta_tails)(block, wanted);
  for (int i = 0; i < block.size && wanted != Wanted::factor; ++i) {
    if (!std::isnan(block.lower[i])) continue;
    const double log_lower = formulas::log_beta_tail(block.a[i], block.b[i], block.x[i], block.y[i]);
    block.lower[i] = std::exp(log_lower);
    block.upper[i] = -std::expm1(log_lower);
  }
}

void add_recurring_masses(TailBlock& block, double first, std::span<double> masses) {
  HWY_DYNAMIC_DISPATCH(run_recurring_masses)(block, first, masses);
}

}  // namespace mixden::detail
#endif

// Vector functions that are right for every argument. Highway's own return finite nonsense outside their ranges.
// hn::Min and hn::Max treat NaN differently on x86 and Arm, so no result may rely on them to keep or to drop one;
// `minimum` and `maximum` always keep it.
// Highway compiles this header once for each instruction set, hence the toggling guard.
#if defined(MIXDEN_KERNELS_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MIXDEN_KERNELS_MATH_INL
#undef MIXDEN_KERNELS_MATH_INL
#else
#define MIXDEN_KERNELS_MATH_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/series.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Math {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  using Limits = std::numeric_limits<T>;
  static constexpr D d{};
  static constexpr std::size_t lanes = hn::MaxLanes(D{});
  static constexpr bool single = sizeof(T) == sizeof(float);

  static HWY_INLINE V all(double value) { return hn::Set(d, static_cast<T>(value)); }
  static HWY_INLINE V load(const T* from) { return hn::LoadU(d, from); }
  static HWY_INLINE void store(V value, T* to) { hn::StoreU(value, d, to); }
  static HWY_INLINE V keep_nan(V argument, V result) { return hn::IfThenElse(hn::IsNaN(argument), argument, result); }
  static HWY_INLINE V chain(V g, V slope) { return hn::IfThenZeroElse(hn::Eq(g, all(0)), hn::Mul(g, slope)); }
  static HWY_INLINE V maximum(V a, V b) { return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(b)), b, a); }
  static HWY_INLINE V minimum(V a, V b) { return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a); }

  /// Horner's rule; the highest power comes first.
  template <std::size_t N>
  static HWY_INLINE V polynomial(V x, const std::array<double, N>& coefficients) {
    V sum = all(coefficients[0]);
#pragma GCC unroll 32
    for (std::size_t i = 1; i < N; ++i) sum = hn::MulAdd(sum, x, all(coefficients[i]));
    return sum;
  }

  /// exp(x) for x ≤ 0 and −∞, down to the subnormal numbers. NaN gives an arbitrary number.
  static HWY_INLINE V exp_of_negative(V x) { return hn::Exp(d, hn::Max(x, all(single ? -105 : -746))); }

  static HWY_INLINE V exp(V x) {
    // The upper clamp still overflows to infinity, but keeps the exponent from wrapping round.
    return keep_nan(x, exp_of_negative(hn::Min(x, all(single ? 89 : 710))));
  }

  /// Below this, exp(x) is subnormal or nearly so.
  static constexpr double least_exponent = single ? -87 : -708;

  /// For `least_exponent` ≤ x ≤ 0: exp(x) = power · (1 + result), where power is a power of two. NaN gives NaN.
  /// It has half the operations of Highway's exp, which must also reach the subnormal numbers.
  static HWY_INLINE V split_exp(V x, V& power) {
    // Adding this leaves the rounded sum, with the exponent's bias, in the low bits.
    const V rounder = all(single ? 0x1.8p23 + 127 : 0x1.8p52 + 1023);
    const V rounded = hn::MulAdd(x, all(std::numbers::log2e), rounder);
    const V n = hn::Sub(rounded, rounder);
    power = hn::BitCast(d, hn::ShiftLeft<Limits::digits - 1>(hn::BitCast(hn::RebindToUnsigned<D>(), rounded)));
    // log 2 in two parts, so that n times the first is exact.
    const V r = hn::NegMulAdd(n, all(-2.1219444005469058e-4), hn::NegMulAdd(n, all(0.693359375), x));
    const V squared = hn::Mul(r, r);
    // (expm1(r) − r) / r² on |r| ≤ ½ log 2: a minimax fit, or Taylor's series as two short chains.
    if constexpr (single) {
      constexpr std::array fit{0.0013882521610660585, 0.008366519009105122, 0.041667199811247294, 0.16666543632589537,
                               0.4999999815430361};
      return hn::MulAdd(polynomial(r, fit), squared, r);
    } else {
      constexpr std::array even{1 / 479001600.0, 1 / 3628800.0, 1 / 40320.0, 1 / 720.0, 1 / 24.0, 1 / 2.0};
      constexpr std::array odd{1 / 6227020800.0, 1 / 39916800.0, 1 / 362880.0, 1 / 5040.0, 1 / 120.0, 1 / 6.0};
      return hn::MulAdd(hn::MulAdd(polynomial(squared, odd), r, polynomial(squared, even)), squared, r);
    }
  }

  /// exp(x) for x ≤ 0, −∞ and NaN. A result that would be subnormal may be 0.
  static HWY_INLINE V exp_or_zero(V x) {
    V power;
    const V rest = split_exp(x, power);
    return hn::IfThenZeroElse(hn::Lt(x, all(least_exponent)), hn::MulAdd(power, rest, power));
  }

  /// For x ≤ 0, −∞ and NaN.
  static HWY_INLINE V expm1_of_negative(V x) {
    V power;
    const V rest = split_exp(hn::IfThenElse(hn::Lt(x, all(-40)), all(-40), x), power);
    return hn::MulAdd(power, rest, hn::Sub(power, all(1)));
  }

  static HWY_INLINE V expm1(V x) { return keep_nan(x, hn::Expm1(d, hn::Clamp(x, all(-40), all(single ? 89 : 710)))); }

  /// For positive, finite numbers that are not subnormal.
  static HWY_INLINE V log_of_normal(V x) {
    if constexpr (single) {
      // x = 2ⁿ (1 + m), with 1 + m between √½ and √2.
      const hn::RebindToSigned<D> ints;
      const auto bits = hn::BitCast(ints, x);
      const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(ints, all(std::numbers::sqrt2 / 2))));
      const V m = hn::Sub(hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<23>(exponent))), all(1));
      // A minimax fit of (log1p(m) − m) / m².
      constexpr std::array fit{0.08700430572154176, -0.1426748621887394, 0.1491476922297155, -0.16577584767583148,
                               0.19963063697590297, -0.2500133703614883, 0.3333391073947493, -0.5};
      return hn::MulAdd(hn::ConvertTo(d, exponent), all(std::numbers::ln2),
                        hn::MulAdd(polynomial(m, fit), hn::Mul(m, m), m));
    } else {
      return hn::Log(d, x);
    }
  }

  static HWY_INLINE V log(V x) {
    const auto is_normal = hn::And(hn::Ge(x, all(Limits::min())), hn::Le(x, all(Limits::max())));
    const V usual = log_of_normal(x);
    return HWY_LIKELY(hn::AllTrue(d, is_normal)) ? usual : hn::IfThenElse(is_normal, usual, log_of_unusual(x));
  }

  /// For subnormal numbers, 0, negative numbers, ∞ and NaN.
  static HWY_INLINE V log_of_unusual(V x) {
    const V special = hn::IfThenElse(hn::Lt(x, all(0)), all(Limits::quiet_NaN()),
                                     hn::IfThenElse(hn::Eq(x, all(0)), all(-Limits::infinity()), x));
    return hn::IfThenElse(hn::And(hn::Gt(x, all(0)), hn::Lt(x, all(Limits::infinity()))), hn::Log(d, x), special);
  }

  /// log(u) for the rounded u = 1 + x, plus the first-order effect of that rounding.
  static HWY_INLINE V log1p(V x) {
    const V u = hn::Add(x, all(1));
    const V correction = hn::Div(hn::Sub(x, hn::Sub(u, all(1))), u);
    return hn::Add(log(u), hn::IfThenElseZero(hn::IsFinite(correction), correction));
  }

  static HWY_INLINE V tanh(V x) {
    const V e = expm1_of_negative(hn::Mul(hn::Abs(x), all(-2)));
    return hn::CopySign(hn::Div(e, hn::Add(e, all(2))), x);
  }

  static HWY_INLINE V exp_of_minus_abs(V x) {
    const V negative = hn::Neg(hn::Abs(x));
    const auto is_tiny = hn::Lt(negative, all(least_exponent));
    const V usual = exp_or_zero(negative);
    return HWY_LIKELY(hn::AllFalse(d, is_tiny)) ? usual : hn::IfThenElse(is_tiny, exp_of_negative(negative), usual);
  }

  static HWY_INLINE V sigmoid(V x) {
    const V e = exp_of_minus_abs(x);
    return hn::Div(hn::IfThenElse(hn::Lt(x, all(0)), e, all(1)), hn::Add(e, all(1)));
  }

  static HWY_INLINE V relu(V x) { return hn::IfThenZeroElse(hn::Lt(x, all(0)), x); }
  static HWY_INLINE V elu(V x) { return hn::IfThenElse(hn::Lt(x, all(0)), expm1_of_negative(x), x); }

  static HWY_INLINE V softplus(V x) {
    const V e = exp_of_minus_abs(x);
    if constexpr (single) {
      // log(1 + e) = 2 atanh(s) with s = e / (2 + e) ≤ 1/3, where the series is short.
      const V s = hn::Div(e, hn::Add(e, all(2)));
      constexpr std::array series{2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2.0};
      return hn::MulAdd(s, polynomial(hn::Mul(s, s), series), relu(x));
    } else {
      return hn::Add(relu(x), log1p(e));
    }
  }

  /// exp(a²) erfc(a) = P(t) / (1 + 2a) with t = (a − 4) / (a + 4). P is a Chebyshev fit on 0 ≤ a ≤ 29.
  static HWY_INLINE V fitted_erfcx(V a) {
    const V t = hn::Div(hn::Sub(a, all(4)), hn::Add(a, all(4)));
    V fit;
    if constexpr (single) {
      fit = polynomial(
          t, std::array{-3.290709987241676e-05, 0.004773701560205094, -0.017100698596964524, 0.03726788317536359,
                        -0.06587318808448968, 0.09371903978639741, -0.10113841653476728, 0.06809786264625858,
                        0.015387385359546682, -0.13962116590138374, 1.2329950217422039});
    } else {
      fit = polynomial(
          t,
          std::array{1.2868186391484246e-09,  1.9389565991275174e-09,  -1.408922730961662e-08,  -1.8184199806971624e-08,
                     1.0993980640840464e-07,  7.491789135082537e-08,   -8.252727493350701e-07,  2.936688030676073e-07,
                     5.709629675261918e-06,   -1.1222015496282597e-05, -2.4399172870686758e-05, 0.00015062169462125237,
                     -0.00019925670474788313, -0.0007577732983635298,  0.005031969979399385,    -0.016197734055679282,
                     0.037167515537377856,    -0.06633036581244672,    0.09373283499835361,     -0.10103906603629266,
                     0.06809705425469259,     0.015379652102619523,    -0.13962111684056253,    1.2329951186255526});
    }
    return hn::Div(fit, hn::MulAdd(a, all(2), all(1)));
  }

  static HWY_INLINE V erfc(V x) {
    const V a = hn::Min(hn::Abs(x), all(28));
    // a² is split into an exact square and a small rest, since exp would magnify its rounding error.
    const V head = hn::Mul(hn::Floor(hn::Mul(a, all(64))), all(1.0 / 64));
    const V rest = exp_of_negative(hn::Mul(hn::Sub(head, a), hn::Add(head, a)));
    const V upper = hn::Mul(hn::Mul(fitted_erfcx(a), rest), exp_of_negative(hn::Neg(hn::Mul(head, head))));
    return keep_nan(x, hn::IfThenElse(hn::Lt(x, all(0)), hn::Sub(all(2), upper), upper));
  }

  static HWY_INLINE V erfcx(V x) {
    const V r = hn::Div(all(1), x);
    const V far = hn::Mul(polynomial(hn::Mul(r, r), series::erfcx), hn::Mul(r, all(std::numbers::inv_sqrtpi)));
    return nan_below_zero(x, hn::IfThenElse(hn::Gt(x, all(series::erfcx_from)), far, fitted_erfcx(x)));
  }

  /// With s = x / (2 + x), log(1 + x) = 2 atanh(s), and 2s − x = −xs.
  static HWY_INLINE V log1pmx(V x) {
    const V s = hn::Div(x, hn::Add(x, all(2)));
    const V squared = hn::Mul(s, s);
    const V near = hn::Mul(s, hn::MulSub(squared, polynomial(squared, series::atanh_rest), x));
    const V far = hn::Sub(log1p(minimum(x, all(Limits::max()))), x);
    return hn::IfThenElse(hn::Lt(hn::Abs(x), all(series::log1pmx_below)), near, far);
  }

  // A small argument is raised to z = x + n by Γ(x + 1) = x Γ(x), where the asymptotic series holds.
  static HWY_INLINE V stirling(V x) {
    const auto small = hn::Lt(x, all(gamma_shift));
    const V z = hn::IfThenElse(small, hn::Add(x, all(gamma_shift)), x);
    const V r = hn::Div(all(1), z);
    V product = all(1);
    for (int i = 1; i < gamma_shift; ++i) product = hn::Mul(product, hn::Div(hn::Add(x, all(i)), z));
    const V rest = hn::MulSub(hn::Add(x, all(0.5)), log_of_ratio(z, x), hn::Add(hn::Log(d, product), all(gamma_shift)));
    return hn::MulAdd(polynomial(hn::Mul(r, r), series::stirling), r, hn::IfThenElseZero(small, rest));
  }

  static HWY_INLINE V stirling_derivative(V x) {
    const auto small = hn::Lt(x, all(gamma_shift));
    const V z = hn::IfThenElse(small, hn::Add(x, all(gamma_shift)), x);
    const V r = hn::Div(all(1), z);
    V sum = hn::Mul(r, all(0.5));
    for (int i = gamma_shift - 1; i > 0; --i) sum = hn::Add(sum, hn::Div(all(1), hn::Add(x, all(i))));
    const V ratio = hn::IfThenZeroElse(hn::Eq(x, all(0)), log_of_ratio(z, x));
    const V rest = hn::Sub(hn::Sub(ratio, sum), hn::Div(all(0.5), hn::Abs(x)));
    const V squared = hn::Mul(r, r);
    return hn::MulAdd(polynomial(squared, series::stirling_derivative), squared, hn::IfThenElseZero(small, rest));
  }

  static HWY_INLINE V lgamma(V x) {
    return hn::Add(hn::MulAdd(hn::Sub(x, all(0.5)), hn::Sub(log(x), all(1)), all(half_log_two_pi - 0.5)), stirling(x));
  }

  static HWY_INLINE V digamma(V x) {
    return hn::Add(hn::Sub(log(x), hn::Div(all(0.5), hn::Abs(x))), stirling_derivative(x));
  }

  static HWY_INLINE V sin(V x) { return mend_large_angles(x, hn::Sin(d, x), Angle::sine); }
  static HWY_INLINE V cos(V x) { return mend_large_angles(x, hn::Cos(d, x), Angle::cosine); }

 private:
  static constexpr int gamma_shift = single ? 3 : series::stirling_from;

  static HWY_INLINE V nan_below_zero(V x, V result) {
    return hn::IfThenElse(hn::Lt(x, all(0)), all(Limits::quiet_NaN()), result);
  }

  /// log(z / x), even for an x so small that the quotient would overflow.
  static HWY_INLINE V log_of_ratio(V z, V x) {
    return hn::Sub(hn::Log(d, hn::Div(z, hn::Max(x, all(1)))), log(hn::Min(x, all(1))));
  }

  enum class Angle { sine, cosine };

  /// Highway's range reduction holds only for moderate angles; the standard library computes the lanes with others.
  static HWY_INLINE V mend_large_angles(V x, V result, Angle function) {
    constexpr double limit = 100;
    if (hn::AllTrue(d, hn::Lt(hn::Abs(x), all(limit)))) return result;
    std::array<T, lanes> angles;
    std::array<T, lanes> results;
    store(x, angles.data());
    store(result, results.data());
    for (std::size_t i = 0; i < lanes; ++i) {
      if (!(std::abs(angles[i]) < limit))
        results[i] = function == Angle::sine ? std::sin(angles[i]) : std::cos(angles[i]);
    }
    return load(results.data());
  }
};

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

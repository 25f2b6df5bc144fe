#include "distributions/families/gamma.hpp"
#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
struct StudentTFamily {
  static constexpr Traits traits{"student_t"};
  static constexpr std::array fields{Field{"df", domains::positive}, location_and_scale[0], location_and_scale[1]};
  T df;
  T loc;
  T scale;

  /// The log-density at the centre, for a scale of 1.
  T peak() const { return log_gamma_ratio<T>(0.5 * df, 0.5) - half_log_two_pi; }

  T log_prob(const T& x) const {
    const T u = (x - loc) / (scale * sqrt(df));
    const T spread = choose<T>(abs(u) > 1e15, [&] { return 2.0 * log(abs(u)); }, [&] { return log1p(square(u)); });
    return peak() - log(scale) - 0.5 * (df + 1.0) * spread;
  }

  // Far out u² would overflow, and at the centre the slope of the beta function would.
  T log_tail(const T& x, Side side) const {
    const T z = (side == Side::lower ? x - loc : loc - x) / scale;
    const T u = abs(z) / sqrt(df);
    const T small = choose<T>(
        u > 1e15, [&] { return peak() - 0.5 * log(df) - df * log(u); },
        [&] {
          const T share = 1.0 / (1.0 + square(u));
          return log_beta_tail(0.5 * df, 0.5, share, square(u) * share) - log_two;
        });
    return choose<T>(
        abs(z) < 1e-9, [&] { return log(0.5 + z * exp(peak())); }, where(z < 0.0, small, log1p(-exp(small))));
  }

  T guess(double z) const { return loc + scale * std::copysign(sqrt(df * expm1(z * z / df)), z); }

  T sample(const Shape& batch, DType dtype) const {
    return loc +
           scale * random_normal(batch, dtype) * exp(-0.5 * (sample_log_gamma(0.5 * df, batch, dtype) - log(0.5 * df)));
  }

  T mean() const { return where(df > 1.0, loc, NAN); }
  T variance() const { return where(df > 2.0, square(scale) * df / (df - 2.0), where(df > 1.0, inf, NAN)); }

  T entropy() const {
    const T half = 0.5 * (df + 1.0);
    return half * (log1p(1.0 / df) + digamma_rest(half) - digamma_rest(0.5 * df)) - peak() + log(scale);
  }

  T excess(const T& x, Side side) const {
    const T distance = side == Side::lower ? x - loc : loc - x;
    const T inner = (df * square(scale) + square(distance)) / (df - 1.0) * exp(log_prob(x));
    return where(df > 1.0, inner + distance * exp(log_tail(x, side)), inf);
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(student_t, StudentTFamily)

mixden::StudentT::StudentT(const Tensor& df, const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_student_t({"student_t", {{"df", df}, {"loc", loc}, {"scale", scale}}})) {}

#include "distributions/families/scalar_family.hpp"

namespace mixden::detail::formulas {
namespace {

template <class T>
T sinh_of(const T& x) {
  return 0.5 * (expm1(x) - expm1(-x));
}

/// Beyond this, 1 + x² is x², which could overflow.
constexpr double large = 1e8;

template <class T>
T asinh_of(const T& x) {
  const T sign = where(x < 0.0, -1.0, 1.0);
  const T a = sign * x;
  return sign * where(a > large, log(a) + log_two, log1p(a + square(a) / (1.0 + sqrt(1.0 + square(a)))));
}

template <class T>
struct JohnsonSUFamily {
  static constexpr Traits traits{"johnson_su"};
  static constexpr std::array fields{Field{"skewness", domains::finite}, Field{"tailweight", domains::positive},
                                     location_and_scale[0], location_and_scale[1]};
  T skewness;
  T tailweight;
  T loc;
  T scale;

  T normal_score(const T& x) const { return skewness + tailweight * asinh_of<T>((x - loc) / scale); }
  T at_score(const T& z) const { return loc + scale * sinh_of<T>((z - skewness) / tailweight); }

  T log_prob(const T& x) const {
    const T u = abs((x - loc) / scale);
    return log(tailweight / scale) - where(u > large, log(u), 0.5 * log1p(square(u))) -
           (0.5 * square(normal_score(x)) + half_log_two_pi);
  }

  T log_tail(const T& x, Side side) const {
    return log_normal_cdf(side == Side::lower ? normal_score(x) : -normal_score(x));
  }

  T quantile(const LevelOf<T>& level) const { return at_score(standard_normal_quantile(level)); }
  T sample(const Shape& batch, DType dtype) const { return at_score(random_normal(batch, dtype)); }
  T mean() const { return loc - scale * exp(0.5 / square(tailweight)) * sinh_of<T>(skewness / tailweight); }

  T variance() const {
    const T spread = 1.0 / square(tailweight);
    const T cosh_of_twice = 1.0 + 2.0 * square(sinh_of<T>(skewness / tailweight));
    return 0.5 * square(scale) * expm1(spread) * (exp(spread) * cosh_of_twice + 1.0);
  }

  // The median stays, since `loc` can lie far out in a skewed member.
  std::array<T, 4> widened(const T& factor, const T& floor) const {
    const T tilt = sinh_of<T>(skewness / tailweight);
    const T wider = factor * scale + floor * tailweight / sqrt(1.0 + square(tilt));
    return {skewness, tailweight, loc + (wider - scale) * tilt, wider};
  }
};

}  // namespace
}  // namespace mixden::detail::formulas

MIXDEN_DEFINE_FAMILY(johnson_su, JohnsonSUFamily)

mixden::JohnsonSU::JohnsonSU(const Tensor& skewness, const Tensor& tailweight, const Tensor& loc, const Tensor& scale)
    : Distribution(detail::make_johnson_su(
          {"johnson_su", {{"skewness", skewness}, {"tailweight", tailweight}, {"loc", loc}, {"scale", scale}}})) {}

// Special functions of doubles. Boost serves near the centre of a distribution. Further out, where it would
// underflow or need millions of terms, continued fractions converge fast and give the logarithm.
#include "distributions/numerics/special.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cfloat>

#include "distributions/numerics/formulas.hpp"
#include "distributions/numerics/quadrature.hpp"

namespace mixden::detail {
namespace {

namespace policies = boost::math::policies;
/// A series that does not converge still throws, since its partial sum would pass for a probability.
constexpr policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                           policies::pole_error<policies::ignore_error>,
                           policies::overflow_error<policies::ignore_error>,
                           policies::rounding_error<policies::ignore_error>>
    quiet;

/// The deviance at four standard deviations.
constexpr double far_out = 8;
/// Boost's series need about 9 √a terms for a shape a, and stop at a million. From here on the saddlepoint formula is
/// as accurate, and far quicker.
constexpr double nearly_normal = 1e7;

/// The saddlepoint formula r* (Barndorff-Nielsen, 1986) for the cdf of a gamma or beta, expanded about the centre: the
/// argument for the normal cdf, with an error of the order shape^(−3/2). `root` is the signed root of twice the
/// deviance. For a beta with the mean p = 1 − q, `size` is (a + b) p q; a gamma is the limit p = 0, with its shape as
/// the size.
double saddlepoint(double root, double size, double p, double q) {
  return root + (q - p) / (3 * std::sqrt(size)) +
         root * (2 * (q - p) * (q - p) / 9 - (p * p * p + q * q * q) / 4) / size;
}

/// first + a₁ / (b₁ + a₂ / (b₂ + …)) by Lentz's method, where `terms(m)` gives aₘ and bₘ.
template <class Terms>
double continued_fraction(double first, Terms terms) {
  const auto not_zero = [](double x) { return x == 0 ? DBL_MIN : x; };
  double value = not_zero(first);
  double c = value;
  double d = 0;
  for (int m = 1; m < 100000; ++m) {
    const auto [a, b] = terms(static_cast<double>(m));
    d = 1 / not_zero(b + a * d);
    c = not_zero(b + a / c);
    value *= c * d;
    if (!(std::abs(c * d - 1) > 2 * DBL_EPSILON)) return value;
  }
  return NAN;
}

/// Iₓ(a, b) is xᵃ yᵇ / B(a, b) over this (DiDonato and Morris, 1992), where `gap` is a·y − b·x. With x = 0 and `bx`
/// the limit of b·x, it serves the incomplete gamma function.
double beta_fraction(double a, double bx, double x, double gap) {
  return continued_fraction(a / (a + 1) * (gap + 1), [=](double m) {
    const double shared = m * (bx - m * x) / (a + (2 * m - 1));
    return std::pair((a + (m - 1)) / (a + (2 * m - 1)) * ((a + (m - 1)) * x + bx) * shared,
                     m + shared + (a + m) / (a + (2 * m + 1)) * (gap + 1 + m * (2 - x)));
  });
}

/// The logarithm of a probability, from its complement where that has more digits.
template <class Probability>
double log_of(Probability probability) {
  try {
    const double direct = probability(false);
    return direct > 0.99 ? std::log1p(-probability(true)) : std::log(direct);
  } catch (const boost::math::evaluation_error&) {
    return NAN;
  }
}

}  // namespace

double standard_normal_quantile(double probability) {
  if (probability <= 0 || probability >= 1) return probability <= 0 ? -INFINITY : INFINITY;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, quiet);
}

double standard_normal_quantile(Level level) {
  const double tail = std::min(level.below, level.above);
  double z = standard_normal_quantile(std::exp(tail));
  if (tail < -700 && std::isfinite(tail)) {
    z = -std::sqrt(-2 * tail);
    for (int step = 0; step < 5; ++step) z += (formulas::log_normal_cdf(z) - tail) / (z + 1 / z);
  }
  return level.above < level.below ? -z : z;
}

namespace formulas {

double log_normal_cdf(double z) {
  const double a = abs(z) * (std::numbers::sqrt2 / 2);
  if (z > 0) return log1p(-0.5 * std::erfc(a));
  return a < 20 ? log(0.5 * std::erfc(a)) : log(0.5 * evaluate(Map::erfcx, a, 0, 0)) - 0.5 * z * z;
}

double log_gamma_tail(double a, double x, Side side) {
  if (!(a > 0 && x >= 0)) return NAN;
  const bool upper = side == Side::upper;
  if (x == 0 || x == inf || a == inf) return (x < a) == upper ? 0 : -inf;
  const double distance = deviance(a, x);
  if (distance < far_out) {
    if (a > nearly_normal) {
      const double z = saddlepoint(std::copysign(sqrt(2 * distance), x - a), a, 0, 1);
      return log_normal_cdf(upper ? -z : z);
    }
    return log_of([&](bool other) {
      return upper != other ? boost::math::gamma_q(a, x, quiet) : boost::math::gamma_p(a, x, quiet);
    });
  }
  const double fraction =
      x < a ? beta_fraction(a, x, 0, a - x)
            : continued_fraction(x - a + 1, [=](double m) { return std::pair(m * (a - m), x - a + (2 * m + 1)); });
  const double small = log_poisson_term(a, x) + log(a) - log(fraction);
  return (x > a) == upper ? small : log1mexp(small);
}

double log_beta_tail(double a, double b, double x, double y) {
  if (!(a > 0 && b > 0 && x >= 0 && y >= 0 && a + b < inf)) return NAN;
  if (x == 0 || y == 0) return x == 0 ? -inf : 0;
  const double gap = a * y - b * x;
  if (deviance(a, (a + b) * x) + deviance(b, (a + b) * y) < far_out) {
    if (std::min(a, b) > nearly_normal) {
      // The same deviance, from the gap alone, which has more digits than either product.
      const double root = sqrt(-2 * (a * log1pmx(-gap / a) + b * log1pmx(gap / b)));
      return log_normal_cdf(saddlepoint(std::copysign(root, -gap), 1 / (1 / a + 1 / b), a / (a + b), b / (a + b)));
    }
    // For whole shapes Boost sums a binomial, whose powers lose a + b roundings. Moving one shape to the next double
    // avoids that sum.
    if (a + b > 1e4 && a == floor(a) && b == floor(b)) {
      double& smaller = a < b ? a : b;
      smaller = std::nextafter(smaller, inf);
    }
    return log_of([&](bool other) {
      if (x <= y) return other ? boost::math::ibetac(a, b, x, quiet) : boost::math::ibeta(a, b, x, quiet);
      return other ? boost::math::ibeta(b, a, y, quiet) : boost::math::ibetac(b, a, y, quiet);
    });
  }
  const double front = log_binomial_term(a, b, x, y) - log(1 / a + 1 / b);
  return gap > 0 ? front - log(beta_fraction(a, b * x, x, gap))
                 : log1mexp(front - log(beta_fraction(b, a * y, y, -gap)));
}

double log_von_mises_tail(double concentration, double angle) {
  if (!std::isfinite(concentration) || std::isnan(angle)) return NAN;
  if (angle > 0) return log1mexp(log_von_mises_tail(concentration, -angle));
  if (angle <= -pi) return -inf;
  // The integral runs back from the angle, relative to the density there.
  std::vector<double> knots{0};
  const double width = 1 / (sqrt(abs(concentration)) + abs(concentration * sin(angle)));
  for (double back = 2 * width; back < angle + pi && back > 0 && knots.size() < 6; back *= 3) knots.push_back(back);
  knots.push_back(angle + pi);
  const auto relative = [=](double back) { return exp(2 * concentration * sin(angle - back / 2) * sin(back / 2)); };
  return log_von_mises_density(concentration, angle) + log(integrate(relative, knots).value);
}

}  // namespace formulas
}  // namespace mixden::detail

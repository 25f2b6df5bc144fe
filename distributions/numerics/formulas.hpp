#pragma once

#include <cmath>
#include <numbers>
#include <type_traits>

#include "distributions/law.hpp"
#include "kernels/map.hpp"
#include "kernels/series.hpp"
#include "mixden/operations.hpp"

// A formula is a template over T, which is a Tensor (vectorised, with gradients) or a double (for searches and
// quadrature). This namespace gives doubles the operations that tensors have.
namespace mixden::detail::formulas {

inline constexpr double inf = INFINITY;
inline constexpr double log_two = std::numbers::ln2;
inline constexpr double pi = std::numbers::pi;

using std::abs, std::cos, std::exp, std::expm1, std::floor, std::log, std::log1p, std::sin, std::sqrt, std::tanh;
inline double where(double condition, double yes, double no) { return condition != 0 ? yes : no; }
inline bool equal(double a, double b) { return a == b; }
inline double square(double x) { return x * x; }
inline double maximum(double a, double b) { return a < b || std::isnan(b) ? b : a; }
inline double minimum(double a, double b) { return b < a || std::isnan(b) ? b : a; }
inline double sigmoid(double x) { return evaluate(Map::sigmoid, x, 0, 0); }
inline double softplus(double x) { return evaluate(Map::softplus, x, 0, 0); }
inline double lgamma(double x) { return evaluate(Map::lgamma, x, 0, 0); }

inline double stirling(double x) { return evaluate(Map::stirling, x, 0, 0); }
Tensor stirling(const Tensor& x);
inline double log1pmx(double x) { return evaluate(Map::log1pmx, x, 0, 0); }
Tensor log1pmx(const Tensor& x);
/// a · b, but 0 where a is 0.
inline double times(double a, double b) { return a == 0 ? 0 : a * b; }
Tensor times(const Tensor& a, const Tensor& b);

/// digamma(x) − log(x).
Tensor digamma_rest(const Tensor& x);

/// log Φ(z).
double log_normal_cdf(double z);
Tensor log_normal_cdf(const Tensor& z);

/// The logarithm of the regularised incomplete gamma function: P(a, x) on the lower side, Q(a, x) on the upper.
double log_gamma_tail(double a, double x, Side side);
Tensor log_gamma_tail(const Tensor& a, const Tensor& x, Side side);
/// log Iₓ(a, b), the regularised incomplete beta function, with y = 1 − x.
double log_beta_tail(double a, double b, double x, double y);
Tensor log_beta_tail(const Tensor& a, const Tensor& b, const Tensor& x, const Tensor& y);
/// The logarithm of the von Mises cdf about 0, for an angle from −π to π.
double log_von_mises_tail(double concentration, double angle);
Tensor log_von_mises_tail(const Tensor& concentration, const Tensor& angle);

/// `where`, but a double computes only the branch that it takes. Each branch is a function or a value.
template <class T, class Yes, class No>
T choose(const T& condition, const Yes& yes, const No& no) {
  const auto value = []<class Branch>(const Branch& branch) -> T {
    if constexpr (std::is_invocable_v<Branch>) {
      return branch();
    } else {
      return branch;
    }
  };
  if constexpr (std::is_same_v<T, double>) {
    return condition != 0 ? value(yes) : value(no);
  } else {
    return where(condition, value(yes), value(no));
  }
}

/// log(1 − eˣ), for x ≤ 0.
template <class T>
T log1mexp(const T& x) {
  return choose<T>(x > -log_two, [&] { return log(-expm1(x)); }, [&] { return log1p(-exp(x)); });
}

/// log(1 − exp(−eᵗ)).
template <class T>
T log1mexp_of_log(const T& t) {
  return where(t < -40.0, t, log1mexp<T>(-exp(t)));
}

inline double log_add(double a, double b) {
  const double top = maximum(a, b);
  return std::isinf(top) ? top : top + log1p(exp(-abs(a - b)));
}

/// The log-probability of the events `from` at `low` and `to` at `high` together, given `log_tail(x, Tail)`. It is a
/// difference of lower tails or of upper ones, whichever are smaller.
template <class T, class LogTail>
T log_between(const LogTail& log_tail, const T& low, Tail from, const T& high, Tail to) {
  const T left = log_tail(low, opposite(from));
  const T right = log_tail(high, opposite(to));
  const T lower = left < right;
  const T whole = choose<T>(lower, [&] { return log_tail(high, to); }, [&] { return log_tail(low, from); });
  const T part = where(lower, left, right);
  return where(whole <= part, -inf, whole + log1mexp<T>(part - whole));
}

/// x log(x / m) + m − x, for positive x. Densities built on it cancel no large terms (Loader, 2000).
template <class T>
T deviance(const T& x, const T& m) {
  return choose<T>(
      abs(m - x) < 0.5 * x, [&] { return -x * log1pmx((m - x) / x); },
      [&] { return where(equal(m, inf), inf, x * (log(x) - log(m)) + (m - x)); });
}

/// log(mˣ e⁻ᵐ / Γ(x + 1)), for positive x.
template <class T>
T log_poisson_term(const T& x, const T& m) {
  return -(stirling(x) + 0.5 * log(x) + half_log_two_pi) - deviance<T>(x, m);
}

/// log(pᵏ qˡ Γ(k + l + 1) / (Γ(k + 1) Γ(l + 1))), for positive k and l, and p + q = 1.
template <class T>
T log_binomial_term(const T& k, const T& l, const T& p, const T& q) {
  const T n = k + l;
  return (stirling(n) - stirling(k) - stirling(l)) + 0.5 * log(1.0 / k + 1.0 / l) - half_log_two_pi -
         (deviance<T>(k, n * p) + deviance<T>(l, n * q));
}

/// The gamma density, for x ≥ 0.
template <class T>
T log_gamma_density(const T& concentration, const T& rate, const T& x) {
  return choose<T>(
      equal(x, 0.0), [&] { return where(equal(concentration, 1.0), log(rate), where(concentration < 1.0, inf, -inf)); },
      [&] { return log_poisson_term<T>(concentration, rate * x) + (log(concentration) - log(x)); });
}

/// log(Γ(a + h) / (Γ(a) aʰ)), which tends to 0 as a grows.
template <class T>
T log_gamma_ratio(const T& a, const T& h) {
  return (stirling(a + h) - stirling(a)) + a * log1pmx(h / a) + (h - 0.5) * log1p(h / a);
}

/// The logarithm of exp(−x) Iᵥ(x) for the order v = 0 or 1: the power series, or from 20 on the asymptotic one.
template <class T>
T log_scaled_bessel(int order, const T& x) {
  const auto near = [&] {
    const T quarter_square = 0.25 * square(x);
    T sum = 1.0;
    for (int k = 34; k > 0; --k) sum = 1.0 + sum * quarter_square * (1.0 / (k * (k + order)));
    return log(order == 0 ? sum : 0.5 * x * sum) - x;
  };
  const auto far = [&] {
    const T reciprocal = 1.0 / x;
    T sum = 1.0;
    for (int k = 20; k > 0; --k) sum = 1.0 + sum * reciprocal * (((2 * k - 1) * (2 * k - 1) - 4 * order) / (8.0 * k));
    return log(sum) - 0.5 * log(x) - half_log_two_pi;
  };
  return choose<T>(x < 20.0, near, far);
}

/// The von Mises density about 0.
template <class T>
T log_von_mises_density(const T& concentration, const T& angle) {
  return -2.0 * concentration * square(sin(0.5 * angle)) -
         (2 * half_log_two_pi + log_scaled_bessel<T>(0, concentration));
}

/// The greatest whole number k for which Y ≤ k is the event or its complement.
template <class T>
T last_count(const T& x, Tail tail) {
  return cuts_above(tail) ? floor(x) : -floor(-x) - 1.0;
}

}  // namespace mixden::detail::formulas

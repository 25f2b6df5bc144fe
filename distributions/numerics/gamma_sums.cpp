#include "distributions/numerics/gamma_sums.hpp"

#include <algorithm>

#include "distributions/numerics/formulas.hpp"

namespace mixden::detail::formulas {
namespace {

/// About the number of gammas that most likely gave x (Dunn and Smyth, 2005).
double likeliest_number(double count, double shape, double x) {
  return exp((log(count) + shape * log(x / shape)) / (1 + shape));
}

/// The logarithm of Σ Poisson(n; count) · exp(given(n)) over n ≥ 1, whose terms have one peak, near `centre`. A wide
/// peak is so smooth that every few terms give the sum to all digits, so the work does not grow with the count.
template <class Given>
double log_series(double count, double shape, double centre, const Given& given) {
  constexpr double negligible = 37;
  constexpr int most_terms = 10'000;
  const double start = std::max(1.0, std::round(centre));
  const double stride = std::max(1.0, floor(sqrt(start / (1 + shape)) / 4));
  double top = log_poisson_term(start, count) + given(start);
  if (!std::isfinite(top)) return top;
  double total = 1;
  for (const double step : {stride, -stride}) {
    for (int k = 1; k < most_terms && start + k * step >= 1; ++k) {
      const double term = log_poisson_term(start + k * step, count) + given(start + k * step);
      if (!(term > top - negligible)) break;
      total = term > top ? total * exp(top - term) + 1 : total + exp(term - top);
      top = std::max(top, term);
    }
  }
  return top + log(total * stride);
}

}  // namespace

double log_gamma_sum_density(double count, double shape, double x) {
  if (x <= 0 || x == inf) return -inf;
  return log_series(count, shape, likeliest_number(count, shape, x),
                    [=](double n) { return log_gamma_density(n * shape, 1.0, x); });
}

double log_gamma_sum_tail(double count, double shape, double x, Side side) {
  const bool lower = side == Side::lower;
  if (x < 0 || x == inf) return lower == (x < 0) ? -inf : 0;
  if (x == 0) return lower ? -count : log1mexp(-count);
  const double number = likeliest_number(count, shape, x);
  const double some = log_series(count, shape, lower ? std::min(count, number) : std::max(count, number),
                                 [=](double n) { return log_gamma_tail(n * shape, x, side); });
  return minimum(lower ? log_add(-count, some) : some, 0.0);
}

}  // namespace mixden::detail::formulas

#include "evaluation/p_values.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "distributions/numerics/formulas.hpp"

namespace mixden::detail {
namespace {

/// The exact one-sided tail (Birnbaum and Tingey, 1951).
double one_sided(double n, double distance) {
  double total = std::pow(1 - distance, n);
  for (std::size_t count = 1; static_cast<double>(count) < n * (1 - distance); ++count) {
    const auto j = static_cast<double>(count);
    const double p = distance + j / n;
    if (p < 1) total += distance / p * std::exp(formulas::log_binomial_term(j, n - j, p, 1 - p));
  }
  return total;
}

/// The exact cdf, as one entry of the n-th power of Durbin's (1973) matrix.
double durbin(int n, double distance) {
  const int k = static_cast<int>(std::ceil(n * distance));
  const int size = 2 * k - 1;
  const double h = k - n * distance;
  // Entries more than this below the diagonal are under 1 / 20!.
  constexpr int band = 20;
  std::array<double, band + 1> inverse_factorial{1};
  std::array<double, band + 1> power{1};
  for (int i = 1; i <= band; ++i) {
    inverse_factorial[i] = inverse_factorial[i - 1] / i;
    power[i] = power[i - 1] * h;
  }
  std::vector<double> state(size);
  std::vector<double> next(size);
  state[k - 1] = 1;
  double log_scale = 0;
  for (int step = 1; step <= n; ++step) {
    for (int i = 0; i < size; ++i) {
      next[i] = 0;
      for (int j = std::max(0, i + 1 - band); j <= std::min(i + 1, size - 1); ++j) {
        const int order = i - j + 1;
        double entry = 1 - (j == 0 ? power[order] : 0) - (i == size - 1 ? power[order] : 0);
        if (j == 0 && i == size - 1 && h > 0.5) entry += std::pow(2 * h - 1, order);
        next[i] += entry * inverse_factorial[order] * state[j];
      }
    }
    const double largest = std::ranges::max(next);
    if (!(largest > 0)) return 0;
    std::ranges::transform(next, state.begin(), [=](double x) { return x / largest; });
    log_scale += std::log(largest * step / n);
  }
  return state[k - 1] * std::exp(log_scale);
}

double polynomial(double x, std::initializer_list<double> highest_first) {
  double sum = 0;
  for (const double coefficient : highest_first) sum = sum * x + coefficient;
  return sum;
}

}  // namespace

double kolmogorov_p_value(std::size_t samples, double distance) {
  const auto n = static_cast<double>(samples);
  if (distance * n <= 0.5) return 1;
  // This far out, the chance of straying on both sides is negligible.
  if (n * distance * distance > 2.6 || distance >= 0.5) return 2 * one_sided(n, std::min(distance, 1.0));
  if (samples <= 2000) return std::clamp(1 - durbin(static_cast<int>(samples), distance), 0.0, 1.0);
  // Kolmogorov's limit, with Vrbik's (2018) correction.
  const double limit = distance * std::sqrt(n);
  const double x = limit + 1 / (6 * std::sqrt(n)) + (limit - 1) / (4 * n);
  if (x < 0.15) return 1;
  double total = 0;
  for (int k = 40; k > 0; --k) total = 2 * std::exp(-2 * k * k * x * x) - total;
  return std::min(total, 1.0);
}

// The chance that a random order of the pooled samples has strayed so far by each point of the lattice.
double two_sample_p_value(std::int64_t first, std::int64_t second, std::int64_t gap) {
  const double pairs = static_cast<double>(first) * static_cast<double>(second);
  if (pairs > 1e8)
    return kolmogorov_p_value(std::llround(pairs / static_cast<double>(first + second)),
                              static_cast<double>(gap) / pairs);
  if (gap == 0) return 1;
  std::vector<double> strayed(second + 1, 1.0);
  strayed[0] = 0;
  for (std::int64_t i = 0, begin = 0; i <= first; ++i) {
    for (std::int64_t j = begin; j <= second && j * first - i * second < gap; ++j) {
      if (i * second - j * first >= gap) {
        strayed[j] = 1;
        begin = j + 1;
      } else if (j > 0) {
        strayed[j] = (static_cast<double>(i) * strayed[j] + static_cast<double>(j) * strayed[j - 1]) /
                     static_cast<double>(i + j);
      }
    }
  }
  return strayed[second];
}

// The fits of Marsaglia and Marsaglia (2004). They bound the absolute error, so the far tail has the limit's expansion.
double anderson_darling_p_value(std::size_t samples, double statistic) {
  const double z = statistic;
  const auto n = static_cast<double>(samples);
  if (z <= 0) return 1;
  if (z > 6) return std::sqrt(3.0) * std::erfc(std::sqrt(z)) * (1 + 11 / (36 * z));
  const double limit =
      z < 2 ? std::exp(-1.2337141 / z) / std::sqrt(z) *
                  polynomial(z, {0.00168691, -0.011672, 0.0347962, -0.0649821, 0.247105, 2.00012})
            : std::exp(-std::exp(polynomial(z, {-0.0003146, 0.008056, -0.082433, 0.43424, -2.30695, 1.0776})));
  const double knee = 0.01265 + 0.1757 / n;
  double correction = polynomial(limit, {255.7844, -1116.360, 1950.646, -1705.091, 745.2337, -130.2137});
  if (limit < knee) {
    const double t = limit / knee;
    correction = std::sqrt(t) * (1 - t) * (49 * t - 102) * polynomial(1 / n, {0.0037, 0.00078, 0.00006});
  } else if (limit <= 0.8) {
    correction = polynomial((limit - knee) / (0.8 - knee), {1.91864, -8.259, 14.458, -14.6538, 6.54034, -0.00022633}) *
                 (0.04213 + 0.01365 / n);
  }
  return std::clamp(1 - limit - correction / n, 0.0, 1.0);
}

}  // namespace mixden::detail

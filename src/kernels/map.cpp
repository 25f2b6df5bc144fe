#include "kernels/map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/series.hpp"

namespace mixden::detail {
namespace {

struct Description {
  std::string_view name;
  int arity;
};

#define MIXDEN_DESCRIBE(name, arguments, ...) Description{#name, arguments},
constexpr std::array descriptions{MIXDEN_MAPS(MIXDEN_DESCRIBE)};
#undef MIXDEN_DESCRIBE

template <std::size_t N>
double polynomial(double x, const std::array<double, N>& coefficients) {
  double sum = 0;
  for (const double coefficient : coefficients) sum = sum * x + coefficient;
  return sum;
}

double log1pmx(double x) {
  if (!(std::abs(x) < series::log1pmx_below)) return x == INFINITY ? -x : std::log1p(x) - x;
  const double s = x / (2 + x);
  return s * (s * s * polynomial(s * s, series::atanh_rest) - x);
}

double erfcx(double x) {
  if (x < 0) return NAN;
  if (x > series::erfcx_from) return polynomial(1 / x / x, series::erfcx) * std::numbers::inv_sqrtpi / x;
  const double square = x * x;
  return std::exp(square) * std::erfc(x) * (1 + std::fma(x, x, -square));
}

// std::lgamma writes the sign to a global variable, which would be a data race.
double log_gamma(double x) {
  int sign = 0;
  return x < 0 ? NAN : lgamma_r(x, &sign);
}

double stirling(double x) {
  if (x >= series::stirling_from) return polynomial(1 / x / x, series::stirling) / x;
  return x == 0 ? INFINITY : log_gamma(x) - ((x - 0.5) * std::log(x) - x + half_log_two_pi);
}

double stirling_derivative(double x) {
  if (x >= series::stirling_from) return polynomial(1 / x / x, series::stirling_derivative) / x / x;
  if (!(x > 0)) return x == 0 ? -INFINITY : NAN;
  const double z = x + series::stirling_from;
  double sum = 0.5 / z;
  for (int i = series::stirling_from - 1; i > 0; --i) sum += 1 / (x + i);
  return stirling_derivative(z) + (std::log(z) - std::log(x) - sum) - 0.5 / x;
}

double chain(double g, double slope) { return g == 0 ? 0 : g * slope; }

}  // namespace

std::string_view name_of(Map map) { return descriptions[static_cast<std::size_t>(map)].name; }

int arity_of(Map map) { return descriptions[static_cast<std::size_t>(map)].arity; }

std::optional<Map> map_named(std::string_view name) {
  const auto* found = std::ranges::find(descriptions, name, &Description::name);
  if (found == descriptions.end()) return std::nullopt;
  return static_cast<Map>(found - descriptions.begin());
}

double evaluate(Map map, double a, double b, double c) {
  switch (map) {
#define MIXDEN_DEFINE(name, arguments, plain, vector) \
  case Map::name:                                     \
    return plain;
    MIXDEN_MAPS(MIXDEN_DEFINE)
#undef MIXDEN_DEFINE
  }
  return NAN;
}

}  // namespace mixden::detail

#include "kernels/map.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace mixden::detail {
namespace {

struct Description {
  std::string_view name;
  int arity;
};

#define MIXDEN_DESCRIBE(name, arguments) Description{#name, arguments},
constexpr std::array descriptions{MIXDEN_MAPS(MIXDEN_DESCRIBE)};
#undef MIXDEN_DESCRIBE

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
    case Map::negate:
      return -a;
    case Map::abs:
      return std::abs(a);
    case Map::floor:
      return std::floor(a);
    case Map::square:
      return a * a;
    case Map::sqrt:
      return std::sqrt(a);
    case Map::exp:
      return std::exp(a);
    case Map::expm1:
      return std::expm1(a);
    case Map::log:
      return std::log(a);
    case Map::log1p:
      return std::log1p(a);
    case Map::sin:
      return std::sin(a);
    case Map::cos:
      return std::cos(a);
    case Map::erfc:
      return std::erfc(a);
    case Map::tanh:
      return std::tanh(a);
    case Map::sigmoid:
      return (a < 0 ? std::exp(a) : 1) / (1 + std::exp(-std::abs(a)));
    case Map::softplus:
      return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)));
    case Map::relu:
      return a < 0 ? 0 : a;
    case Map::elu:
      return a < 0 ? std::expm1(a) : a;
    case Map::add:
      return a + b;
    case Map::subtract:
      return a - b;
    case Map::multiply:
      return a * b;
    case Map::divide:
      return a / b;
    case Map::maximum:
      return a < b || std::isnan(b) ? b : a;
    case Map::minimum:
      return b < a || std::isnan(b) ? b : a;
    case Map::less:
      return a < b ? 1 : 0;
    case Map::less_equal:
      return a <= b ? 1 : 0;
    case Map::equal:
      return a == b ? 1 : 0;
    case Map::chain:
      return a == 0 ? 0 : a * b;
    case Map::tanh_slope:
      return a * (1 - b * b);
    case Map::sigmoid_slope:
      return a * (b * (1 - b));
    case Map::softplus_slope:
      return a * -std::expm1(-b);
    case Map::relu_slope:
      return b > 0 ? a : 0;
    case Map::elu_slope:
      return b < 0 ? a * (b + 1) : a;
    case Map::where:
      return a == 0 ? c : b;
  }
  return NAN;
}

}  // namespace mixden::detail

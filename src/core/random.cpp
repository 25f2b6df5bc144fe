#include "mixden/random.hpp"

#include <cmath>
#include <numbers>

#include "core/fail.hpp"
#include "core/hash.hpp"

namespace mixden {

std::uint64_t Generator::next() { return detail::mix(detail::scramble(seed), counter++); }

double Generator::uniform() { return detail::unit_interval(next()); }

double Generator::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::uint64_t Generator::below(std::uint64_t bound) {
  if (bound == 0) detail::fail<ArgumentError>("Generator::below needs a positive bound");
  // The high half of a 128-bit product; its bias, bound / 2^64, is far below what any test can see.
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64U);
}

}  // namespace mixden

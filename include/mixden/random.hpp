#pragma once

#include <cstdint>

namespace mixden {

/// A counter-based source of randomness. Its whole state is two integers, and it gives the same numbers with every
/// compiler and standard library. It also serves the distributions and algorithms of the standard library.
struct Generator {
  std::uint64_t seed = 0;
  std::uint64_t counter = 0;

  /// 64 random bits.
  std::uint64_t next();
  /// Uniform on the open interval (0, 1).
  double uniform();
  /// Standard normal.
  double normal();
  /// Uniform on 0 to `bound` − 1.
  std::uint64_t below(std::uint64_t bound);

  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }
  result_type operator()() { return next(); }
};

}  // namespace mixden

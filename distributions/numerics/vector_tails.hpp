#pragma once

#include <array>
#include <span>

// Tails and densities for a block of arguments at once, in SIMD and float64. Unlike those of formulas.hpp they are not
// logarithms, so they underflow to 0. Their relative error is below about 1e-12.
namespace mixden::detail {

/// The first `size` entries of each array count; the functions may overwrite the others.
struct TailBlock {
  static constexpr int capacity = 64;
  using Column = std::array<double, capacity>;

  int size;
  /// The arguments. Each function names those that it reads.
  Column a, b, x, y;
  /// The results: both tails, and the factor that the density is made from.
  Column lower, upper, factor;
};

/// Which results to compute. The tails take most of the time, so a density asks for the factor alone.
enum class Wanted { factor, tails_and_factor };

/// The standard normal at x. The factor is its density.
void normal_tails(TailBlock& block, Wanted wanted);
/// The gamma of shape a and rate 1, at x > 0. The factor is xᵃ e⁻ˣ / Γ(a).
void gamma_tails(TailBlock& block, Wanted wanted);
/// The beta of shapes a and b, at x = 1 − y. The factor is xᵃ yᵇ / B(a, b).
void beta_tails(TailBlock& block, Wanted wanted);

inline constexpr int most_masses_at_once = 256;

/// Adds the masses of negative binomials at the counts `first`, `first` + 1, … to `masses`, by the recurrence
/// f(k + 1) = f(k) · y · (k + a) / (k + 1). The factor must hold f(`first`).
void add_recurring_masses(TailBlock& block, double first, std::span<double> masses);

}  // namespace mixden::detail

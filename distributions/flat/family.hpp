#pragma once

// A mixture is flat if, with all nesting undone, its components are of the few families here. Ensembles, hurdles and
// a target's units mostly give such mixtures, and their queries take all components through SIMD at once.
namespace mixden::detail {

/// `count` is the negative binomial, and `positive_count` the same given that it is not 0. A `point` is a single mass.
enum class FlatFamily { normal, log_normal, gamma, count, positive_count, point };

inline bool is_count(FlatFamily family) { return family == FlatFamily::count || family == FlatFamily::positive_count; }
inline bool is_positive_density(FlatFamily family) {
  return family == FlatFamily::log_normal || family == FlatFamily::gamma;
}

}  // namespace mixden::detail

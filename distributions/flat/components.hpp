#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "distributions/flat/family.hpp"
#include "distributions/numerics/vector_tails.hpp"
#include "mixden/distribution.hpp"

namespace mixden::detail {

/// A smaller sum of probabilities may have lost terms to underflow.
inline constexpr double least_sum = 1e-250;
/// A jump of the cdf that misses a quantile's level by less than this share of the tail counts as reaching it. Rounding
/// would otherwise decide the quantile at a level that a jump reaches exactly.
inline constexpr double jump_tolerance = 1e-13;

/// Consecutive components of one family, among the packed parameters of a mixture's law.
struct Run {
  FlatFamily family;
  /// The position of the first weight, and the number of components.
  int first;
  int size;
  /// The position of the first parameter, and how many each component has. Where it has four, the first two are a
  /// shift and a scale, or the bounds of a truncation.
  int offset;
  int arity;
};

struct Component {
  double weight;
  /// The family's parameters in their usual order.
  double first;
  double second;
};

/// A component's mean, measured from the origin if it is a log-normal or gamma.
double mean_of(FlatFamily family, const Component& component);

/// Probabilities of a part of a mixture, which need not add up to 1.
struct Shares {
  double below = 0;
  /// The mass at the value, or the density there.
  double at = 0;
  double above = 0;
};

/// A view of one row of a flat mixture. Its *body* is all components but the point masses, and its *origin* is where
/// the support of its log-normals and gammas begins. Components of weight 0 are skipped. Nothing here allocates.
class Components {
 public:
  Components(std::span<const Run> runs, const double* p);

  /// False if the log-normals and gammas are scaled or do not share an origin, or a truncation cuts more than 0 off a
  /// count. The other functions must not be called then.
  bool is_flat() const { return !std::isnan(origin_); }
  double origin() const { return origin_; }
  bool has(FlatFamily family) const { return std::ranges::find(runs_, family, &Run::family) != runs_.end(); }
  bool has_counts() const { return has(FlatFamily::count) || has(FlatFamily::positive_count); }

  /// The body's probability below and above a finite x, and its density or mass at x. For counts, `below` includes the
  /// mass at x.
  Shares body_at(double x, Wanted wanted = Wanted::tails_and_factor) const;
  Shares points_at(double x) const;
  /// The body's and the points' parts of `Law::excess`.
  double body_excess(double x, Side side) const;
  double points_excess(double x, Side side) const;

  /// Fills `masses`, which holds at most `most_masses_at_once`, with the body's masses at the counts `first`,
  /// `first` + 1, …. It skips components whose remaining tail is below e^−`depth`, and a mass below 1e-70 may come out
  /// too small.
  void fill_masses(double first, std::span<double> masses, double depth = 40) const;
  /// About the count beyond which no component has more than e^−`depth` of the whole probability.
  double reach_of_counts(double depth) const;

  /// Calls `visit(family, component)` for the body.
  template <class Visit>
  void each(const Visit& visit) const {
    for (const Run& run : runs_) {
      for (int k = 0; k < run.size && run.family != FlatFamily::point; ++k) {
        if (p_[run.first + k] != 0) visit(run.family, component(run, k));
      }
    }
  }

  /// Calls `visit(weight, value)` for each point mass. Several points may have one value.
  template <class Visit>
  void each_point(const Visit& visit) const {
    for (const Run& run : runs_) {
      for (int k = 0; k < run.size && run.family == FlatFamily::point; ++k) {
        if (p_[run.first + k] != 0) visit(p_[run.first + k], p_[run.offset + k]);
      }
    }
  }

 private:
  Component component(const Run& run, int k) const {
    const double* end = p_ + run.offset + (k + 1) * run.arity;
    return {p_[run.first + k], end[-2], end[-1]};
  }

  /// Calls `visit(family, components)` for the body, with as many at a time as a TailBlock holds. It leaves out those
  /// that fail `is_wanted(component)`.
  template <class Filter, class Visit>
  void each_block(const Filter& is_wanted, const Visit& visit) const;

  std::span<const Run> runs_;
  const double* p_;
  double origin_ = 0;
};

}  // namespace mixden::detail

#include "distributions/flat/components.hpp"

#include <utility>

namespace mixden::detail {
namespace {

using enum FlatFamily;
using Block = std::span<const Component>;

/// log P(Y = 0), for a negative binomial before any truncation.
double log_mass_of_zero(const Component& own) { return -own.second * std::log1p(own.first / own.second); }
double success_of(const Component& own) { return own.first / (own.first + own.second); }

/// A count that Y exceeds with a probability below e^−`depth`. The tail is normal near the mean, and geometric far out.
double reach_of(const Component& own, double depth) {
  const double decay_length = 1 + own.first / own.second;
  return 1 + own.first + std::sqrt(2 * depth * own.first * decay_length) + depth * decay_length;
}

constexpr auto always = [](const Component&) { return true; };

void evaluate_counts(Block components, double k, Wanted wanted, TailBlock& block) {
  for (int i = 0; const Component& own : components) {
    block.a[i] = own.second;
    block.b[i] = k + 1;
    block.x[i] = own.second / (own.first + own.second);
    block.y[i++] = success_of(own);
  }
  beta_tails(block, wanted);
  for (int i = 0; i < block.size; ++i) block.factor[i] /= block.y[i] * (block.a[i] + k);
}

/// Conditions the tails and masses of negative binomials on a count that is not 0.
void leave_out_zero(Block components, Wanted wanted, TailBlock& block) {
  for (int i = 0; i < block.size; ++i) {
    const double log_zero = log_mass_of_zero(components[i]);
    const double kept = -std::expm1(log_zero);
    block.factor[i] /= kept;
    if (wanted == Wanted::factor) continue;
    block.upper[i] /= kept;
    block.lower[i] = kept < 0.5 ? 1 - block.upper[i] : (block.lower[i] - std::exp(log_zero)) / kept;
  }
}

/// Gives each component's tails at x, and in `factor` its density, or its mass at ⌊x⌋. For log-normals and gammas, x is
/// measured from the origin.
void evaluate(FlatFamily family, Block components, double x, Wanted wanted, TailBlock& block) {
  block.size = static_cast<int>(components.size());
  if (is_count(family) ? x < (family == count ? 0 : 1) : family != normal && x <= 0) {
    std::fill_n(block.lower.begin(), block.size, 0.0);
    std::fill_n(block.upper.begin(), block.size, 1.0);
    // A gamma may have a pole at its origin, which is left to the scalar formula.
    std::fill_n(block.factor.begin(), block.size, family == gamma && x == 0 ? NAN : 0.0);
  } else if (is_count(family)) {
    evaluate_counts(components, std::floor(x), wanted, block);
    if (family == positive_count) leave_out_zero(components, wanted, block);
  } else if (family == gamma) {
    for (int i = 0; i < block.size; ++i) {
      block.a[i] = components[i].first;
      block.x[i] = components[i].second * x;
    }
    gamma_tails(block, wanted);
    for (int i = 0; i < block.size; ++i) block.factor[i] /= x;
  } else {
    const double place = family == normal ? x : std::log(x);
    const double stretch = family == normal ? 1 : x;
    for (int i = 0; i < block.size; ++i) block.x[i] = (place - components[i].first) / components[i].second;
    normal_tails(block, wanted);
    for (int i = 0; i < block.size; ++i) block.factor[i] /= components[i].second * stretch;
  }
}

/// The member whose density at y is that of `own` times y / mean. For counts, it has that mass at y − 1.
Component size_biased(FlatFamily family, const Component& own) {
  if (family == log_normal) return {own.weight, own.first + own.second * own.second, own.second};
  if (family == gamma) return {own.weight, own.first + 1, own.second};
  return {own.weight, own.first + own.first / own.second, own.second + 1};
}

/// The weighted sum of the components' `Law::excess`.
double excess_of(FlatFamily family, Block components, double x, Side side) {
  const double sign = side == Side::upper ? 1 : -1;
  TailBlock block;
  const TailBlock::Column& tails = side == Side::upper ? block.upper : block.lower;
  evaluate(family, components, x, Wanted::tails_and_factor, block);
  double total = 0;
  if (family == normal) {
    for (int i = 0; i < block.size; ++i) {
      const auto& [weight, loc, scale] = components[i];
      total += weight * (sign * (loc - x) * tails[i] + scale * block.factor[i] * scale);
    }
    return total;
  }
  std::array<Component, TailBlock::capacity> biased;
  for (int i = 0; i < block.size; ++i) {
    total -= components[i].weight * x * tails[i];
    biased[i] = size_biased(family, components[i]);
  }
  evaluate(is_count(family) ? count : family, std::span(biased).first(components.size()), is_count(family) ? x - 1 : x,
           Wanted::tails_and_factor, block);
  for (int i = 0; i < block.size; ++i) total += components[i].weight * mean_of(family, components[i]) * tails[i];
  return sign * total;
}

}  // namespace

double mean_of(FlatFamily family, const Component& component) {
  if (family == log_normal) return std::exp(component.first + component.second * component.second / 2);
  if (family == gamma) return component.first / component.second;
  return family == positive_count ? component.first / -std::expm1(log_mass_of_zero(component)) : component.first;
}

Components::Components(std::span<const Run> runs, const double* p) : runs_(runs), p_(p) {
  bool is_first = true;
  for (const Run& run : runs) {
    if (!is_positive_density(run.family) && run.family != positive_count) continue;
    for (int k = 0; k < run.size; ++k) {
      const double* own = p + run.offset + k * run.arity;
      const bool is_moved = run.family != positive_count && run.arity == 4;
      const double origin = is_moved ? own[0] : 0;
      if (std::exchange(is_first, false)) origin_ = origin;
      const bool suits = run.family == positive_count ? own[0] == 1 && own[1] == INFINITY : !is_moved || own[1] == 1;
      if (!suits || origin != origin_) origin_ = NAN;
    }
  }
}

template <class Filter, class Visit>
void Components::each_block(const Filter& is_wanted, const Visit& visit) const {
  std::array<Component, TailBlock::capacity> block;
  for (const Run& run : runs_) {
    std::size_t size = 0;
    for (int k = 0; k < run.size && run.family != point; ++k) {
      if (p_[run.first + k] != 0 && is_wanted(component(run, k))) block[size++] = component(run, k);
      if (size == block.size()) visit(run.family, Block(block.data(), std::exchange(size, 0)));
    }
    if (size > 0) visit(run.family, Block(block.data(), size));
  }
}

Shares Components::body_at(double x, Wanted wanted) const {
  Shares shares;
  each_block(always, [&](FlatFamily family, Block components) {
    TailBlock block;
    evaluate(family, components, is_positive_density(family) ? x - origin_ : x, wanted, block);
    Shares sums = shares;
    for (int i = 0; i < block.size; ++i) {
      sums.at += components[i].weight * block.factor[i];
      if (wanted == Wanted::factor) continue;
      sums.below += components[i].weight * block.lower[i];
      sums.above += components[i].weight * block.upper[i];
    }
    shares = sums;
  });
  if (x != std::floor(x) && has_counts()) shares.at = 0;
  return shares;
}

Shares Components::points_at(double x) const {
  Shares shares;
  each_point([&](double weight, double value) {
    shares.below += value < x ? weight : 0;
    shares.at += value == x ? weight : 0;
    shares.above += value > x ? weight : 0;
  });
  return shares;
}

double Components::body_excess(double x, Side side) const {
  double total = 0;
  each_block(always, [&](FlatFamily family, Block components) {
    total += excess_of(family, components, is_positive_density(family) ? x - origin_ : x, side);
  });
  return total;
}

double Components::points_excess(double x, Side side) const {
  double total = 0;
  each_point([&](double weight, double value) {
    total += weight * std::max(side == Side::upper ? value - x : x - value, 0.0);
  });
  return total;
}

// The recurrence starts afresh in every call. That bounds its rounding, and brings in components that underflowed at 0.
void Components::fill_masses(double first, std::span<double> masses, double depth) const {
  std::ranges::fill(masses, 0.0);
  const auto goes_on = [=](const Component& own) { return first == 0 || first < reach_of(own, depth); };
  each_block(goes_on, [&](FlatFamily family, Block components) {
    TailBlock block;
    block.size = static_cast<int>(components.size());
    if (first > 0) evaluate(family, components, first, Wanted::factor, block);
    const bool skips_zero = first == 0 && family == positive_count;
    for (int i = 0; i < block.size; ++i) {
      const Component& own = components[i];
      block.a[i] = own.second;
      block.y[i] = success_of(own);
      if (first == 0) {
        const double log_zero = log_mass_of_zero(own);
        block.factor[i] = skips_zero ? own.second * block.y[i] / std::expm1(-log_zero) : std::exp(log_zero);
      }
      block.factor[i] *= own.weight;
    }
    add_recurring_masses(block, skips_zero ? 1 : first, masses.subspan(skips_zero ? 1 : 0));
  });
}

double Components::reach_of_counts(double depth) const {
  double reach = 0;
  each([&](FlatFamily, const Component& own) {
    const double own_depth = depth + std::log(own.weight);
    if (own_depth > 0) reach = std::max(reach, reach_of(own, own_depth));
  });
  return reach;
}

}  // namespace mixden::detail

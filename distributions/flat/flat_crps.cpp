// For independent draws Y and Y′, the CRPS at y is 2 E max(y − Y, 0) + E min(Y, Y′) − y. Unlike the usual
// E|Y − y| − ½ E|Y − Y′|, this does not cancel the mean of a heavy upper tail.
#include "distributions/flat/flat_crps.hpp"

#include <map>
#include <utility>
#include <vector>

namespace mixden::detail {
namespace {

using enum FlatFamily;

/// Beyond this many masses, `sum_monotone` of the tails is quicker than adding them up.
constexpr double most_terms = 1U << 17U;

struct Member : Component {
  double mean;
};
using Members = std::span<const Member>;

// Each `*_minima` function gives the weighted sum of E min(X, Y), for X = `one` and each Y among `others`.

double normal_minima(const Member& one, Members others, TailBlock& block) {
  TailBlock::Column& scales = block.a;
  for (int i = 0; i < block.size; ++i) {
    scales[i] = std::sqrt(one.second * one.second + others[i].second * others[i].second);
    block.x[i] = (others[i].mean - one.mean) / scales[i];
  }
  normal_tails(block, Wanted::tails_and_factor);
  double total = 0;
  for (int i = 0; i < block.size; ++i) {
    total +=
        others[i].weight * (one.mean * block.lower[i] + others[i].mean * block.upper[i] - scales[i] * block.factor[i]);
  }
  return total;
}

/// E[X; X < Y] is the mean of X, times the chance that its size-biased form lies below Y.
double log_normal_minima(const Member& one, Members others, TailBlock& block) {
  TailBlock::Column& rates = block.a;
  for (int i = 0; i < block.size; ++i) {
    rates[i] = 1 / std::sqrt(one.second * one.second + others[i].second * others[i].second);
    block.x[i] = (others[i].first - one.first - one.second * one.second) * rates[i];
  }
  normal_tails(block, Wanted::tails_and_factor);
  double total = 0;
  for (int i = 0; i < block.size; ++i) {
    total += others[i].weight * one.mean * block.lower[i];
    block.x[i] = (one.first - others[i].first - others[i].second * others[i].second) * rates[i];
  }
  normal_tails(block, Wanted::tails_and_factor);
  for (int i = 0; i < block.size; ++i) total += others[i].weight * others[i].mean * block.lower[i];
  return total;
}

/// As for log-normals, with a beta's tail as the chance. Size-biasing raises a shape by 1, and
/// Iₓ(a + 1, b) = Iₓ(a, b) − factor / a.
double gamma_minima(const Member& one, Members others, TailBlock& block) {
  for (int i = 0; i < block.size; ++i) {
    block.a[i] = one.first;
    block.b[i] = others[i].first;
    block.x[i] = one.second / (one.second + others[i].second);
    block.y[i] = others[i].second / (one.second + others[i].second);
  }
  beta_tails(block, Wanted::tails_and_factor);
  double total = 0;
  for (int i = 0; i < block.size; ++i) {
    total += others[i].weight * (one.mean * (block.lower[i] - block.factor[i] / one.first) +
                                 others[i].mean * (block.upper[i] - block.factor[i] / others[i].first));
  }
  return total;
}

/// E[min(Y, Y′) − value] over the pairs of a body of densities, whose weights add up to `weight`.
double minimum_of_densities(const Components& mixture, double weight, double value) {
  const FlatFamily family = mixture.has(normal) ? normal : mixture.has(gamma) ? gamma : log_normal;
  std::vector<Member> members;
  bool are_alike = true;
  mixture.each([&](FlatFamily own_family, const Component& own) {
    are_alike &= own_family == family;
    // Normals may lie far from 0, so they are measured from the value.
    members.push_back({own, mean_of(own_family, own) - (family == normal ? value : 0)});
  });
  if (!are_alike) return NAN;
  const auto minima = family == normal ? normal_minima : family == gamma ? gamma_minima : log_normal_minima;
  double total = 0;
  TailBlock block;
  for (int j = 0; j < std::ssize(members); ++j) {
    // A pair counts in both orders, but a member with itself only once.
    const double own_weight = members[j].weight;
    members[j].weight = own_weight / 2;
    for (int first = 0; first <= j; first += TailBlock::capacity) {
      block.size = std::min(j + 1 - first, TailBlock::capacity);
      total += 2 * own_weight * minima(members[j], Members(members).subspan(first, block.size), block);
    }
    members[j].weight = own_weight;
  }
  return family == normal ? total : total - weight * weight * (value - mixture.origin());
}

/// `minimum_of_densities` for a body of counts, where E min(Y, Y′) is the sum of P(Y > k)².
double minimum_of_counts(const Components& mixture, double weight, double value) {
  if (!(crps_terms(mixture) < most_terms)) return NAN;
  // The tails P(Y > k) add up to the mean. So `rest`, the mean less the tails so far, bounds the squares still to come.
  double rest = 0;
  mixture.each([&](FlatFamily family, const Component& own) { rest += own.weight * mean_of(family, own); });
  double above = weight;
  double total = 0;
  std::array<double, most_masses_at_once> masses;
  int size = static_cast<int>(std::min<double>(64 + 16 * rest, most_masses_at_once));
  for (int first = 0; first < 2 * most_terms; first += std::exchange(size, most_masses_at_once)) {
    mixture.fill_masses(first, std::span(masses).first(size));
    for (int k = 0; k < size; ++k) {
      above -= masses[k];
      rest -= above;
      total += above * above;
    }
    if (!(above * rest > 1e-13 * total + 1e-24)) return total - weight * weight * value;
  }
  return NAN;
}

}  // namespace

double crps_terms(const Components& mixture) { return mixture.has_counts() ? mixture.reach_of_counts(16) : 0; }

double flat_crps(const Components& mixture, double value) {
  double body_weight = 0;
  mixture.each([&](FlatFamily, const Component& own) { body_weight += own.weight; });
  double total = (mixture.has_counts() ? minimum_of_counts : minimum_of_densities)(mixture, body_weight, value);
  if (std::isnan(total)) return total;
  total += 2 * (mixture.body_excess(value, Side::lower) + mixture.points_excess(value, Side::lower));

  std::map<double, double, std::greater<>> points;
  mixture.each_point([&](double weight, double place) { points[place] += weight; });
  double weight_above = 0;
  for (const auto& [place, weight] : points) {
    // The point is paired with the body, with the points above it, and with itself.
    const double with_body = body_weight * (place - value) - mixture.body_excess(place, Side::lower);
    total += weight * (2 * with_body + (2 * weight_above + weight) * (place - value));
    weight_above += weight;
  }
  return std::isfinite(total) ? std::max(total, 0.0) : NAN;
}

}  // namespace mixden::detail

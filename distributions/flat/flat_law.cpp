#include "distributions/flat/flat_law.hpp"

#include <map>

#include "distributions/flat/flat_quantile.hpp"
#include "distributions/numerics/draws.hpp"

namespace mixden::detail {
namespace {

using enum FlatFamily;

std::optional<FlatFamily> family_of(const Law& law) {
  static const std::map<std::string, FlatFamily> families{{"normal", normal},
                                                          {"log_normal", log_normal},
                                                          {"transformed affine log_normal", log_normal},
                                                          {"gamma", gamma},
                                                          {"transformed affine gamma", gamma},
                                                          {"negative_binomial", count},
                                                          {"truncated negative_binomial", positive_count},
                                                          {"deterministic", point}};
  const auto found = law.arity() > 4 ? families.end() : families.find(law.name());
  return found == families.end() ? std::nullopt : std::optional(found->second);
}

struct Knot {
  double x;
  /// The distance to the nearest knot of the same component.
  double spacing;
};

/// Leaves a knot out if the gap that this opens is no wider than the spacing of any knot inside it.
void add_thinned(std::vector<Knot> all, std::vector<double>& knots) {
  std::ranges::sort(all, {}, &Knot::x);
  double widest = INFINITY;
  for (std::size_t i = 0; i < all.size(); ++i) {
    widest = std::min(widest, all[i].spacing);
    if (i > 0 && i + 1 < all.size() && all[i + 1].x - knots.back() <= widest) continue;
    knots.push_back(all[i].x);
    widest = INFINITY;
  }
}

/// A negative binomial draw, given that it is not 0. Where 0 is unlikely it draws until the count is positive, and
/// otherwise it walks up the masses until they pass `uniform`. NaN if that walk is too long.
double draw_positive_count(const Component& own, Generator& generator, double uniform) {
  const auto [weight, mean, dispersion] = own;
  const double odds = std::expm1(dispersion * std::log1p(mean / dispersion));
  while (odds > 1) {
    const double draw = draw_poisson(draw_gamma(dispersion, generator) / dispersion * mean, generator);
    if (draw != 0) return draw;
  }
  const double success = mean / (mean + dispersion);
  double mass = dispersion * success / odds;
  for (int k = 1; k < 2000; ++k) {
    uniform -= mass;
    if (uniform <= 0) return k;
    mass *= success * (k + dispersion) / (k + 1);
  }
  return NAN;
}

/// The law of a flat mixture, which sums probabilities and not their logarithms. Where a sum underflows, or a row's
/// parameters are not flat after all, it falls back on MixtureLaw.
class FlatLaw final : public MixtureLaw {
 public:
  FlatLaw(int size, const std::vector<LawPointer>& laws, std::vector<Run> runs)
      : MixtureLaw(size, laws), runs_(std::move(runs)) {}

  std::span<const Run> runs() const { return runs_; }
  Components components(const double* p) const { return {runs_, p}; }
  double period(const double*) const override { return 0; }

  double log_prob(const double* p, double x, Part part) const override {
    const Components mixture = components(p);
    if (!mixture.is_flat() || !std::isfinite(x)) return MixtureLaw::log_prob(p, x, part);
    const double points = part == Part::mass ? mixture.points_at(x).at : 0;
    if ((part == Part::mass) != mixture.has_counts()) return std::log(points);
    const double sum = points + mixture.body_at(x, Wanted::factor).at;
    return sum > least_sum && sum < INFINITY ? std::log(sum) : MixtureLaw::log_prob(p, x, part);
  }

  double log_tail(const double* p, double x, Tail tail) const override {
    const Components mixture = components(p);
    if (!mixture.is_flat() || !std::isfinite(x)) return MixtureLaw::log_tail(p, x, tail);
    const Shares body = mixture.body_at(cuts_above(tail) || !mixture.has_counts() ? x : std::ceil(x) - 1);
    const Shares points = mixture.points_at(x);
    const double below = body.below + points.below + (cuts_above(tail) ? points.at : 0);
    const double above = body.above + points.above + (cuts_above(tail) ? 0 : points.at);
    const auto [sum, other] = is_upper(tail) ? std::pair(above, below) : std::pair(below, above);
    if (!(sum > least_sum)) return MixtureLaw::log_tail(p, x, tail);
    return other < sum ? std::log1p(-other) : std::log(sum);
  }

  double quantile(const double* p, Level level) const override {
    const Components mixture = components(p);
    const double x = mixture.is_flat() ? flat_quantile(mixture, level) : NAN;
    return std::isnan(x) ? MixtureLaw::quantile(p, level) : x;
  }

  double excess(const double* p, double x, Side side) const override {
    const Components mixture = components(p);
    const double sum = mixture.is_flat() ? mixture.body_excess(x, side) + mixture.points_excess(x, side) : NAN;
    return std::isfinite(sum) ? sum : MixtureLaw::excess(p, x, side);
  }

  // Only the chosen component is drawn from.
  double draw(const double* p, Generator& generator) const override {
    const Law* chosen = nullptr;
    const double* own = p;
    double left = generator.uniform();
    each(p, [&](double weight, const Law& law, const double* parameters) {
      if (left < 0) return;
      left -= weight;
      chosen = &law;
      own = parameters;
    });
    const bool is_truncated_count = chosen->measure() == Measure::masses && chosen->arity() == 4;
    if (!is_truncated_count) return chosen->draw(own, generator);
    const double uniform = generator.uniform();
    const double value = components(p).is_flat() ? draw_positive_count({1, own[2], own[3]}, generator, uniform) : NAN;
    return std::isnan(value) ? chosen->quantile(own, level_of(uniform)) : value;
  }

  // Overlapping components share their knots, so quadrature and grids take time that is linear in the components.
  void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const override {
    constexpr int few = 4;
    if (size() <= few) return MixtureLaw::add_knots(p, levels, knots);
    std::vector<Knot> all;
    std::vector<double> own_knots;
    each(p, [&](double, const Law& law, const double* own) {
      if (law.measure() == Measure::masses) return;
      knots.push_back(law.support(own).low);
      own_knots.assign({-INFINITY, INFINITY});
      for (const Level level : levels) {
        if (const double x = law.guess(own, level); std::isfinite(x)) own_knots.push_back(x);
      }
      std::ranges::sort(own_knots);
      for (std::size_t i = 1; i + 1 < own_knots.size(); ++i)
        all.push_back({own_knots[i], std::min(own_knots[i] - own_knots[i - 1], own_knots[i + 1] - own_knots[i])});
    });
    add_thinned(std::move(all), knots);
  }

  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override {
    const Components mixture = components(p);
    // The recurrence serves only the whole line, since a narrower window may lie where the masses underflow.
    const bool can_step = mixture.is_flat() && mixture.has_counts() && window == Interval{-INFINITY, INFINITY};
    const double end = can_step ? mixture.reach_of_counts(50) : INFINITY;
    if (!(end < 1e6)) return MixtureLaw::add_atoms(p, window, atoms);
    mixture.each_point([&](double weight, double value) { atoms.push_back({value, std::log(weight)}); });
    std::array<double, most_masses_at_once> masses;
    for (int first = 0; first < end; first += most_masses_at_once) {
      const int count = std::min(static_cast<int>(end) + 1 - first, most_masses_at_once);
      // At a depth below 170, dropping a component would leave a step in the masses, which could pass for a mode.
      mixture.fill_masses(first, std::span(masses).first(count), 170);
      for (int k = 0; k < count; ++k) {
        if (masses[k] > 1e-70) atoms.push_back({static_cast<double>(first + k), std::log(masses[k])});
      }
    }
  }

 private:
  std::vector<Run> runs_;
};

}  // namespace

LawPointer flat_law(int count, const std::vector<LawPointer>& laws) {
  const int copies = laws.size() == 1 ? count : 1;
  // The positions below could overflow. The plain law then refuses so many parameters.
  if (count > 100'000'000) return nullptr;
  std::vector<Run> runs;
  bool has_counts = false;
  bool has_densities = false;
  int first = 0;
  int offset = count;
  for (const LawPointer& law : laws) {
    const std::optional<FlatFamily> family = family_of(*law);
    if (!family) return nullptr;
    has_counts |= is_count(*family);
    has_densities |= law->measure() == Measure::density;
    if (runs.empty() || runs.back().family != *family || runs.back().arity != law->arity())
      runs.push_back({*family, first, 0, offset, law->arity()});
    runs.back().size += copies;
    first += copies;
    offset += copies * law->arity();
  }
  return has_counts == has_densities ? nullptr : std::make_shared<FlatLaw>(count, laws, std::move(runs));
}

std::span<const Run> runs_of(const Law& law) {
  const auto* flat = dynamic_cast<const FlatLaw*>(&law);
  return flat ? flat->runs() : std::span<const Run>();
}

std::optional<Components> flat_components(const Law& law, const double* p) {
  const auto* flat = dynamic_cast<const FlatLaw*>(&law);
  if (!flat) return std::nullopt;
  const Components mixture = flat->components(p);
  return mixture.is_flat() ? std::optional(mixture) : std::nullopt;
}

}  // namespace mixden::detail

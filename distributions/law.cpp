#include "distributions/law.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <numeric>

#include "core/fail.hpp"
#include "distributions/numerics/formulas.hpp"
#include "distributions/queries/expectation.hpp"

namespace mixden::detail {
namespace {

/// The middle one of all doubles between the two, so that bisection takes at most 64 steps for any bracket.
double middle_double(double low, double high) {
  const auto rank = [](double x) {
    const auto magnitude = std::bit_cast<std::int64_t>(std::abs(x));
    return x < 0 ? -magnitude : magnitude;
  };
  const std::int64_t middle = std::midpoint(rank(low), rank(high));
  return std::copysign(std::bit_cast<double>(std::abs(middle)), middle < 0 ? -1.0 : 1.0);
}

/// Finds where the smaller tail reaches a level, on its logarithm.
class Search {
 public:
  Search(const Law& law, const double* p, Level level)
      : law_(law), p_(p), upper_(level.above < level.below), target_(std::min(level.below, level.above)) {}

  /// Newton's method, with bisection wherever that leaves the bracket or is slow.
  double smooth(double x, double low, double high) const {
    double allowed = INFINITY;
    double last = INFINITY;
    if (!(low < x && x < high)) x = middle_double(low, high);
    for (int bisections = 0, step = 0; step < 400; ++step) {
      const double tail = log_tail(x);
      const double gap = gap_of(tail);
      if (std::isnan(gap)) return NAN;
      (gap < 0 ? low : high) = x;
      if (std::abs(gap) <= 2 * DBL_EPSILON * -target_) return x;
      double next = x - gap * std::exp(tail - law_.log_prob(p_, x, Law::Part::density));
      if (std::abs(next - x) <= 2 * DBL_EPSILON * std::abs(x) && std::abs(gap) < 1e-3)
        return std::clamp(next, low, high);
      if (!(low < next && next < high && std::abs(next - x) < allowed)) {
        next = std::isfinite(high - low) && ++bisections % 3 != 0 ? std::midpoint(low, high) : middle_double(low, high);
        if (!(low < next && next < high)) return std::isinf(low) ? low : high;
      }
      allowed = last / 2;
      last = std::abs(next - x);
      x = next;
    }
    return x;
  }

  /// Bisection that tries whole numbers first, since most masses lie on them.
  double with_jumps(double x, double low, double high) const {
    if (std::isfinite(low) && reaches(low)) return low;
    x = std::floor(x);
    for (double stride = 1; low < x && x < high; stride *= 4) {
      const bool reached = reaches(x);
      (reached ? high : low) = x;
      x += reached ? -stride : stride;
    }
    for (bool tried = false;;) {
      x = std::floor(high - low < 1e15 ? std::midpoint(low, high) + 0.5 : middle_double(low, high));
      if (!(low < x && x < high)) {
        if (!std::exchange(tried, true) && !reaches(high, Tail::below)) return high;
        x = middle_double(low, high);
        if (!(low < x && x < high)) return high;
      }
      (reaches(x) ? high : low) = x;
    }
  }

 private:
  double log_tail(double x, Tail tail = Tail::at_most) const {
    return law_.log_tail(p_, x, upper_ ? opposite(tail) : tail);
  }
  double gap_of(double tail) const { return upper_ ? target_ - tail : tail - target_; }

  /// A level that a jump reaches exactly must not be missed through rounding.
  bool reaches(double x, Tail tail = Tail::at_most) const {
    return gap_of(log_tail(x, tail)) >= -16 * DBL_EPSILON * (1 - target_);
  }

  const Law& law_;
  const double* p_;
  bool upper_;
  double target_;
};

std::vector<Level> normal_levels(Spacing spacing) {
  std::vector<double> scores{9, 7, 4.5};
  if (spacing == Spacing::coarse) scores.insert(scores.end(), {2.5, 1, 0});
  for (int i = 16; spacing == Spacing::fine && i >= 0; --i) scores.push_back(i / 4.0);
  std::vector<Level> levels;
  for (const double z : scores) {
    levels.push_back({formulas::log_normal_cdf(z), formulas::log_normal_cdf(-z)});
    if (z > 0) levels.push_back({levels.back().above, levels.back().below});
  }
  return levels;
}

}  // namespace

double Law::quantile(const double* p, Level level) const {
  const auto [low, high] = support(p);
  if (!(low < high)) return low;
  if (level.below == -INFINITY || level.above == -INFINITY) {
    const double end = level.below == -INFINITY ? low : high;
    if (std::isinf(end) || measure() == Measure::density) return end;
    // The outermost mass may lie short of a bound.
    level = {std::max(level.below, -1e300), std::max(level.above, -1e300)};
  }
  const Search search(*this, p, level);
  const double start = guess(p, level);
  return measure() == Measure::density ? search.smooth(start, low, high) : search.with_jumps(start, low, high);
}

double Law::draw(const double* p, Generator& generator) const { return quantile(p, level_of(generator.uniform())); }

void Law::add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const {
  if (measure() == Measure::masses) return;
  const auto [low, high] = support(p);
  knots.insert(knots.end(), {low, high});
  for (const Level level : levels) knots.push_back(quantile(p, level));
}

void Law::add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const {
  if (measure() == Measure::density) return;
  constexpr std::size_t most = 5'000'000;
  constexpr double negligible = 50;
  const Interval own = support(p);
  const double low = std::ceil(std::max(own.low, window.low));
  const double high = std::floor(std::min(own.high, window.high));
  if (!(low <= high)) return;
  const double start = std::clamp(std::floor(guess(p, level_of(0.5))), low, high);
  double peak = -INFINITY;
  for (const double step : {1.0, -1.0}) {
    for (double k = step > 0 ? start : start - 1; low <= k && k <= high; k += step) {
      if (atoms.size() >= most || k + step == k)
        fail<NumericError>("the query would have to sum more than {} masses", most);
      const double log_mass = log_prob(p, k, Part::mass);
      peak = std::max(peak, log_mass);
      if (log_mass > -INFINITY) atoms.push_back({k, log_mass});
      if (log_mass > peak - negligible) continue;
      // A negligible mass may be only a dip between modes, so the sum ends only when the whole tail is negligible.
      if (!(log_tail(p, k, step > 0 ? Tail::above : Tail::below) > peak - negligible / 2)) break;
      if (!(log_mass > -INFINITY) && std::abs(k - start) > most)
        fail<NumericError>("the masses do not add up to the cdf");
    }
  }
}

double Law::average(const double* p, const std::function<double(double)>& function) const {
  return expectation(*this, p, [&](double x, Part) { return function(x); });
}

double Law::excess(const double* p, double x, Side side) const {
  const double sign = side == Side::upper ? 1 : -1;
  return expectation(*this, p, [=](double y, Part) { return std::max(sign * (y - x), 0.0); }, {x});
}

std::vector<Atom> atoms_of(const Law& law, const double* p) {
  std::vector<Atom> all;
  law.add_atoms(p, {-INFINITY, INFINITY}, all);
  std::erase_if(all, [](const Atom& atom) { return std::isnan(atom.value) || !(atom.log_mass > -INFINITY); });
  std::ranges::sort(all, {}, [](const Atom& atom) { return std::pair(atom.value, atom.log_mass); });
  std::vector<Atom> merged;
  for (const Atom& atom : all) {
    if (merged.empty() || merged.back().value != atom.value) {
      merged.push_back(atom);
    } else {
      merged.back().log_mass = formulas::log_add(merged.back().log_mass, atom.log_mass);
    }
  }
  return merged;
}

std::vector<double> knots_of(const Law& law, const double* p, Spacing spacing) {
  static const std::vector<Level> coarse = normal_levels(Spacing::coarse);
  static const std::vector<Level> fine = normal_levels(Spacing::fine);
  std::vector<double> knots;
  law.add_knots(p, spacing == Spacing::coarse ? coarse : fine, knots);
  std::erase_if(knots, [](double x) { return !std::isfinite(x); });
  std::ranges::sort(knots);
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  return knots;
}

}  // namespace mixden::detail

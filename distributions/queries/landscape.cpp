#include "distributions/queries/landscape.hpp"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <numeric>
#include <tuple>

#include "core/fail.hpp"
#include "distributions/numerics/formulas.hpp"

namespace mixden::detail {
namespace {

struct Point {
  double x;
  double height;
};

/// Heights that differ by less than this may differ by rounding alone.
double noise_of(double height) { return std::isfinite(height) ? 1e-11 * std::max(1.0, std::abs(height)) : 0; }
bool is_below(double a, double b) { return a < b - noise_of(b); }

/// The positions of the peaks and of the valleys between them, in turn.
std::vector<std::size_t> turning_points(const std::vector<Point>& points) {
  std::vector<std::size_t> turns{0};
  for (std::size_t i = 1; i < points.size(); ++i) {
    const bool rising = turns.size() % 2 == 1;
    const double height = points[i].height;
    const double extreme = points[turns.back()].height;
    if (rising ? height > extreme : height < extreme) turns.back() = i;
    if (rising ? is_below(height, extreme) : is_below(extreme, height)) turns.push_back(i);
  }
  if (turns.size() % 2 == 0 || points.empty()) turns.pop_back();
  return turns;
}

/// A bracket around the point where `function` changes sign.
template <class Function>
std::pair<double, double> crossing(const Function& function, double low, double high) {
  const auto bounded = [&](double x) {
    const double value = std::clamp(function(x), -1e6, 1e6);
    return value == 0 ? 1e-300 : value;
  };
  std::uintmax_t steps = 200;
  return boost::math::tools::toms748_solve(bounded, low, high, boost::math::tools::eps_tolerance<double>(48), steps);
}

/// The log-density on a grid that is fine wherever a component is concave, which is where every peak lies. For an
/// angle it covers one period, from the lowest point on.
class Landscape {
 public:
  Landscape(const Law& law, const double* p) : law_(law), p_(p), period_(law.period(p)) {
    std::vector<double> knots = knots_of(law, p, Spacing::fine);
    if (period_ > 0 && !knots.empty()) {
      const double start = wrap(std::ranges::min(knots, {}, [&](double x) { return at(x).height; }), -period_);
      for (double& knot : knots) knot = wrap(knot, start);
      knots.insert(knots.end(), {start, start + period_});
      std::ranges::sort(knots);
    }
    for (const double knot : knots) {
      // The middle shows a gap in the support.
      if (!points_.empty()) append(points_, std::midpoint(points_.back().x, knot));
      append(points_, knot);
    }
    for (int pass = 0; pass < 10; ++pass) refine_shoulders();
  }

  std::vector<Mode> peaks() const {
    std::vector<Mode> result;
    const std::vector<std::size_t> turns = turning_points(points_);
    for (std::size_t k = 0; k < turns.size(); k += 2) {
      // The seam of a circle is near its lowest point, and no edge.
      if (period_ > 0 && turns.size() > 1 && (turns[k] == 0 || turns[k] + 1 == points_.size())) continue;
      const Point peak = summit(turns[k]);
      if (peak.height > -INFINITY)
        result.push_back({{period_ > 0 ? std::remainder(peak.x, period_) : peak.x}, peak.height});
    }
    return result;
  }

  double probability_of_denser(double x) {
    const double height = at(x).height;
    if (height == -INFINITY) return 1;
    add_turning_points();
    return probability_of(above(height));
  }

  std::vector<Interval> region(double mass) {
    add_turning_points();
    double top = -INFINITY;
    for (const Point& point : points_) top = point.height < INFINITY ? std::max(top, point.height) : top;
    if (!std::isfinite(top)) fail<NumericError>("the density is nowhere finite");
    const auto surplus = [&](double level) { return probability_of(above(level)) - mass; };
    if (surplus(top) >= 0) return above(top);
    double depth = 1;
    while (depth < 2048 && surplus(top - depth) < 0) depth *= 2;
    if (depth == 2048) return above(top - depth);
    // The search is on the depth, whose digits do not depend on the units.
    return above(top - crossing([&](double d) { return surplus(top - d); }, 0, depth).second);
  }

 private:
  Point at(double x) const {
    const double height = law_.log_prob(p_, x, period_ > 0 ? Law::Part::wrapped : Law::Part::density);
    if (std::isnan(height)) fail<NumericError>("the density at {} is NaN", x);
    return {x, height};
  }

  /// Adds the exact peaks and valleys to the grid, so that the density is monotone in each cell.
  void add_turning_points() {
    std::vector<Point> exact;
    const std::vector<std::size_t> turns = turning_points(points_);
    exact.reserve(turns.size());
    for (std::size_t k = 0; k < turns.size(); ++k) exact.push_back(extremum(turns[k], k % 2 == 0 ? 1 : -1));
    points_.insert(points_.end(), exact.begin(), exact.end());
    std::ranges::sort(points_, {}, &Point::x);
  }

  double wrap(double x, double start) const { return x - period_ * std::floor((x - start) / period_); }

  void append(std::vector<Point>& points, double x) const {
    if (points.empty() || x > points.back().x) points.push_back(at(x));
  }

  /// Where the slope comes near 0 without changing sign, a peak and a valley may hide in a cell.
  void refine_shoulders() {
    const auto slope = [&](std::size_t i) {
      return (points_[i + 1].height - points_[i].height) / (points_[i + 1].x - points_[i].x);
    };
    std::vector<bool> split(points_.size());
    for (std::size_t i = 1; i + 2 < points_.size(); ++i) {
      const double before = slope(i - 1) / slope(i);
      const double after = slope(i + 1) / slope(i);
      const bool level = !is_below(points_[i - 1].height, points_[i + 2].height) &&
                         !is_below(points_[i + 2].height, points_[i - 1].height);
      if (!level && before >= 1 && after >= 1 && before + after > 2.5) split[i - 1] = split[i] = split[i + 1] = true;
    }
    std::vector<Point> finer;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      if (finer.empty() || points_[i].x > finer.back().x) finer.push_back(points_[i]);
      if (split[i]) append(finer, std::midpoint(points_[i].x, points_[i + 1].x));
    }
    points_ = std::move(finer);
  }

  /// The nearest grid points on both sides that are clearly less extreme, or the grid's ends.
  std::pair<double, double> flanks(std::size_t i, double sign) const {
    const auto is_level = [&](std::size_t j) { return !is_below(sign * points_[j].height, sign * points_[i].height); };
    std::size_t left = i;
    std::size_t right = i;
    while (left > 0 && is_level(left)) --left;
    while (right + 1 < points_.size() && is_level(right)) ++right;
    return {points_[left].x, points_[right].x};
  }

  /// Golden-section search, which keeps the grid point if that is a kink or an edge.
  Point extremum(std::size_t i, double sign) const {
    auto [low, high] = flanks(i, sign);
    Point best = points_[i];
    for (int step = 0; step < 40 && std::isfinite(best.height); ++step) {
      const bool right = high - best.x > best.x - low;
      const Point next = at(std::lerp(best.x, right ? high : low, 2 - std::numbers::phi));
      if (sign * next.height > sign * best.height) {
        (right ? low : high) = std::exchange(best, next).x;
      } else {
        (right ? high : low) = next.x;
      }
    }
    return best;
  }

  /// Locates a peak. Comparing heights gives only half the digits of a smooth peak's place. The midpoint of the stretch
  /// whose heights tie with the top gives nearly all.
  Point summit(std::size_t i) const {
    const Point top = extremum(i, 1);
    if (!std::isfinite(top.height)) return top;
    const auto [left, right] = flanks(i, 1);
    std::array<double, 2> rim{top.x, top.x};
    std::array<bool, 2> cliff{};
    for (int side = 0; side < 2; ++side) {
      double outside = side == 0 ? left : right;
      for (int step = 0; step < 40; ++step) {
        const Point middle = at(std::midpoint(rim[side], outside));
        (is_below(middle.height, top.height) ? outside : rim[side]) = middle.x;
      }
      const double beyond = std::nextafter(outside, side == 0 ? -INFINITY : INFINITY);
      cliff[side] = at(beyond).height < top.height - 1e-6;
    }
    if (cliff[0] != cliff[1]) return top.x == points_[i].x ? top : at(rim[cliff[1]]);
    // A grid point that is as good is usually the exact answer: a location, or a kink.
    const double middle = std::midpoint(rim[0], rim[1]);
    return std::abs(points_[i].x - middle) <= 1e-4 * (rim[1] - rim[0]) ? points_[i] : at(middle);
  }

  std::vector<Interval> above(double level) const {
    std::vector<Interval> intervals;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const bool inside = points_[i].height >= level;
      const bool was_inside = i > 0 && points_[i - 1].height >= level;
      std::pair edge(points_[i].x, points_[i].x);
      if (i > 0 && inside != was_inside)
        edge = crossing([&](double x) { return at(x).height - level; }, points_[i - 1].x, points_[i].x);
      if (inside && !was_inside) intervals.push_back({edge.second, edge.second});
      if (inside || was_inside) intervals.back().high = edge.first;
    }
    return intervals;
  }

  double probability_of(const std::vector<Interval>& intervals) const {
    const auto tail = [&](double x, Tail which) { return law_.log_tail(p_, x, which); };
    const Interval support = law_.support(p_);
    double total = 0;
    for (const auto& [low, high] : intervals) {
      // An angle's components may lie in different periods.
      const double first = period_ > 0 ? std::floor((support.low - high) / period_) : 0;
      const double turns = period_ > 0 ? std::ceil((support.high - low) / period_) - first : 0;
      if (turns > 1000) fail<NumericError>("the locations of the angles are {} turns apart", turns);
      for (int k = 0; k <= turns; ++k) {
        const double shift = (first + k) * period_;
        total +=
            std::exp(formulas::log_between<double>(tail, low + shift, Tail::at_least, high + shift, Tail::at_most));
      }
    }
    return total;
  }

  const Law& law_;
  const double* p_;
  double period_;
  std::vector<Point> points_;
};

/// The point masses, with a point of no height in each gap that is clearly wider than those beside it.
std::vector<Point> lattice_of(const Law& law, const double* p) {
  const std::vector<Atom> atoms = atoms_of(law, p);
  const auto gap = [&](std::size_t i) { return i > 0 && i < atoms.size() ? atoms[i].value - atoms[i - 1].value : 1; };
  std::vector<Point> points;
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    if (i > 0 && gap(i) > 1.5 * std::max(gap(i - 1), gap(i + 1))) points.push_back({atoms[i].value, -INFINITY});
    points.push_back({atoms[i].value, atoms[i].log_mass});
  }
  return points;
}

}  // namespace

void rank(std::vector<Mode>& modes) {
  std::ranges::sort(modes, [](const Mode& a, const Mode& b) {
    return std::tie(b.masses, b.log_prob, a.value) < std::tie(a.masses, a.log_prob, b.value);
  });
}

std::vector<Mode> modes_of(const Law& law, const double* p) {
  std::vector<Mode> modes;
  if (law.measure() != Measure::masses) modes = Landscape(law, p).peaks();
  const std::vector<Point> lattice = lattice_of(law, p);
  const std::vector<std::size_t> turns = turning_points(lattice);
  for (std::size_t k = 0; k < turns.size(); k += 2) {
    const Point peak = lattice[turns[k]];
    std::erase_if(modes, [&](const Mode& mode) { return mode.value[0] == peak.x; });
    modes.push_back({{peak.x}, peak.height, 1});
  }
  rank(modes);
  return modes;
}

double probability_of_denser(const Law& law, const double* p, double x) {
  if (law.measure() == Measure::density) return Landscape(law, p).probability_of_denser(x);
  const double height = law.log_prob(p, x, Law::Part::mass);
  double total = 0;
  for (const Atom& atom : atoms_of(law, p)) total += is_below(height, atom.log_mass) ? std::exp(atom.log_mass) : 0;
  return total;
}

std::vector<Interval> highest_density_region_of(const Law& law, const double* p, double mass) {
  if (law.measure() == Measure::density) return Landscape(law, p).region(mass);
  const std::vector<Point> lattice = lattice_of(law, p);
  std::vector<double> heights(lattice.size());
  std::ranges::transform(lattice, heights.begin(), &Point::height);
  std::ranges::sort(heights, std::greater());
  double level = INFINITY;
  for (std::size_t k = 0; k < heights.size() && mass > 1e-14 && heights[k] > -INFINITY; ++k) {
    level = heights[k];
    mass -= std::exp(level);
  }
  std::vector<Interval> intervals;
  for (std::size_t i = 0; i < lattice.size(); ++i) {
    if (is_below(lattice[i].height, level)) continue;
    if (i == 0 || is_below(lattice[i - 1].height, level)) intervals.push_back({lattice[i].x, lattice[i].x});
    intervals.back().high = lattice[i].x;
  }
  return intervals;
}

}  // namespace mixden::detail

#include "distributions/flat/flat_quantile.hpp"

#include <cfloat>
#include <numeric>

#include "distributions/numerics/special.hpp"

namespace mixden::detail {
namespace {

constexpr int most_steps = 200;

/// The probabilities that should lie below and above the quantile. Only the smaller has all its digits.
struct Target {
  double below;
  double above;

  bool is_upper() const { return above < below; }
  double tail() const { return std::min(below, above); }
  double tail_of(const Shares& shares) const { return is_upper() ? shares.above : shares.below; }
  double normal_score() const { return (is_upper() ? -1 : 1) * standard_normal_quantile(tail() / (below + above)); }

  /// The logarithm of the factor by which the tail is off. It is positive beyond the quantile.
  double gap(const Shares& shares) const { return (is_upper() ? -1 : 1) * std::log(tail_of(shares) / tail()); }

  /// Whether the quantile is at most x, given P(Y ≤ x) and P(Y > x).
  bool is_reached(double at_most, double beyond) const {
    return is_upper() ? beyond <= above * (1 + jump_tolerance) : at_most >= below * (1 - jump_tolerance);
  }
};

/// Bisects among the point masses, trying the least first. Gives the two neighbouring points between which the quantile
/// lies, with ±∞ for a missing one; or, if a point is the quantile, that point as both ends.
Interval between_points(const Components& mixture, const Target& target) {
  Interval bracket{-INFINITY, INFINITY};
  for (bool is_first = true;; is_first = false) {
    double least = INFINITY;
    double total = 0;
    int count = 0;
    const auto is_inside = [&](double value) { return bracket.low < value && value < bracket.high; };
    mixture.each_point([&](double, double value) {
      if (!is_inside(value)) return;
      least = std::min(least, value);
      total += value;
      ++count;
    });
    if (count == 0) return bracket;
    double pivot = least;
    const double middle = is_first ? least : total / count;
    mixture.each_point([&](double, double value) {
      if (is_inside(value) && std::abs(value - middle) < std::abs(pivot - middle)) pivot = value;
    });

    const Shares body = mixture.body_at(pivot);
    const Shares points = mixture.points_at(pivot);
    const double at_most = body.below + points.below + points.at;
    const double above = body.above + points.above;
    if (std::isnan(at_most)) return {NAN, NAN};
    const double body_mass = mixture.has_counts() ? body.at : 0;
    if (!target.is_reached(at_most, above)) {
      bracket.low = pivot;
    } else if (target.is_reached(body.below - body_mass + points.below, above + body_mass + points.at)) {
      bracket.high = pivot;
    } else {
      return {pivot, pivot};
    }
  }
}

/// Newton's method on the logarithm of a body's smaller tail, with bisection wherever that leaves the bracket or is
/// slow. For positive values the steps are in log x, where the tail is nearly straight.
class DensitySearch {
 public:
  DensitySearch(const Components& mixture, const Target& target)
      : mixture_(mixture), target_(target), in_logs_(!mixture.has(FlatFamily::normal) && mixture.origin() == 0) {
    const double z = target.normal_score();
    double weight = 0;
    mixture.each([&](FlatFamily family, const Component& own) {
      double width = own.second;
      double centre = own.first;
      if (family == FlatFamily::gamma) {
        // The log-normal with the same mean and variance.
        width = std::sqrt(std::log1p(1 / own.first));
        centre = std::log(own.first / own.second) - width * width / 2;
      }
      double& finest = family == FlatFamily::normal ? finest_scale_ : finest_ratio_;
      finest = std::min(finest, width);
      double guess = centre + z * width;
      if (family != FlatFamily::normal && !in_logs_) {
        width *= std::exp(guess);
        guess = mixture.origin() + std::exp(guess);
      }
      weight += own.weight;
      start_ += own.weight * guess;
      stride_ += own.weight * width;
    });
    start_ = in_logs_ ? std::exp(start_ / weight) : start_ / weight;
    stride_ /= weight;
  }

  double run(double low, double high) const {
    if (!mixture_.has(FlatFamily::normal)) low = std::max(low, mixture_.origin());
    const auto is_bounded = [&] { return low > (in_logs_ ? 0 : -INFINITY) && high < INFINITY; };
    const auto middle = [&] { return in_logs_ ? std::sqrt(low) * std::sqrt(high) : std::midpoint(low, high); };
    double x = start_;
    if (!(low < x && x < high)) x = is_bounded() ? middle() : x <= low ? moved(low, stride_) : moved(high, -stride_);
    double stride = 2 * stride_;
    double allowed = INFINITY;
    double last = INFINITY;
    for (int count = 0; count < most_steps && low < x && x < high; ++count) {
      const Shares body = mixture_.body_at(x);
      const double gap = target_.gap(body);
      if (std::isnan(gap)) return NAN;
      if (std::abs(gap) <= 2 * DBL_EPSILON) return x;
      (gap < 0 ? low : high) = x;
      const double step = -gap * target_.tail_of(body) / (in_logs_ ? body.at * x : body.at);
      double next = moved(x, step);
      // The error after a step is of the order of its square over the narrowest width.
      if (std::abs(gap) < 1e-3 && (next == x || std::abs(step) <= 2e-9 * finest(x))) return std::clamp(next, low, high);
      if (!is_bounded()) {
        if (!(std::abs(step) <= stride)) next = moved(x, std::copysign(std::exchange(stride, 2 * stride), -gap));
      } else if (!(low < next && next < high && std::abs(next - x) < allowed)) {
        next = middle();
      }
      allowed = last / 2;
      last = std::abs(next - x);
      x = next;
    }
    return NAN;
  }

 private:
  double moved(double x, double step) const { return in_logs_ ? x * std::exp(step) : x + step; }

  /// The width of the narrowest component near x, in the units of a step.
  double finest(double x) const {
    const double ratio = std::min(finest_ratio_, 1.0);
    if (in_logs_) return ratio;
    return std::isinf(finest_ratio_) ? finest_scale_ : std::min(finest_scale_, ratio * std::abs(x - mixture_.origin()));
  }

  const Components& mixture_;
  Target target_;
  bool in_logs_;
  double start_ = 0;
  /// The components' mean width, which limits the first steps until the quantile is bracketed.
  double stride_ = 0;
  /// The least scale of the normals, and the least of the others' widths in log x.
  double finest_scale_ = INFINITY;
  double finest_ratio_ = INFINITY;
};

double guess_count(const Components& mixture, const Target& target) {
  const double z = target.normal_score();
  double weight = 0;
  double total = 0;
  mixture.each([&](FlatFamily, const Component& own) {
    weight += own.weight;
    total += own.weight * std::max(own.first + z * std::sqrt(own.first * (1 + own.first / own.second)), own.first / 8);
  });
  return total / weight;
}

/// Adds up the masses from 0, which for small counts is far quicker than any tail. NaN if that takes long, a point is
/// not a count, or rounding leaves the answer in doubt.
double walk_counts(const Components& mixture, const Target& target) {
  constexpr double longest = 2048;
  constexpr double doubt = 1e-11;
  bool are_counts = true;
  mixture.each_point([&](double, double value) { are_counts &= value >= 0 && value == std::floor(value); });
  const double guess = guess_count(mixture, target);
  if (!are_counts || !(guess < longest / 2)) return NAN;
  std::array<double, most_masses_at_once> masses;
  int size = std::min(static_cast<int>(2 * guess) + 16, most_masses_at_once);
  double total = 0;
  for (int first = 0; first < longest; first += std::exchange(size, most_masses_at_once)) {
    mixture.fill_masses(first, std::span(masses).first(size));
    mixture.each_point([&](double weight, double value) {
      if (first <= value && value < first + size) masses[static_cast<int>(value) - first] += weight;
    });
    for (int k = 0; k < size; ++k) {
      total += masses[k];
      if (!(total < target.below - doubt)) return total > target.below + doubt ? first + k : NAN;
    }
  }
  return NAN;
}

/// Newton's method in log(k + 1), rounded to counts. The count `low` falls short of the target, and `high` reaches it.
double search_counts(const Components& mixture, const Target& target, double low, double high) {
  constexpr int newton_steps = 12;
  double k = std::floor(guess_count(mixture, target));
  for (int count = 0; count < most_steps; ++count) {
    if (high - low <= 1) return high;
    k = std::clamp(k, low + 1, high - 1);
    if (!(k < 1e15)) return NAN;
    const Shares body = mixture.body_at(k);
    if (std::isnan(body.below + body.at)) return NAN;
    const bool is_reached = target.is_reached(body.below, body.above);
    if (is_reached && !target.is_reached(body.below - body.at, body.above + body.at)) return k;
    (is_reached ? high : low) = k;
    const double step = -target.gap(body) * target.tail_of(body) / (body.at * (k + 1));
    k = std::ceil((k + 1) * std::exp(std::clamp(step, -1.0, 1.0)) - 1);
    if (count >= newton_steps || !(low <= k && k <= high))
      k = std::isinf(high) ? 2 * low + 2 : std::floor(std::midpoint(low, high));
  }
  return NAN;
}

}  // namespace

double flat_quantile(const Components& mixture, Level level) {
  const Target whole{std::exp(level.below), std::exp(level.above)};
  if (!(whole.tail() > least_sum)) return NAN;
  if (mixture.has_counts()) {
    if (const double count = walk_counts(mixture, whole); !std::isnan(count)) return count;
  }
  const auto [low, high] = between_points(mixture, whole);
  if (!(low < high)) return low;
  const Shares points = mixture.points_at(low);
  const Target body{whole.below - (points.below + points.at), whole.above - points.above};
  if (!(body.tail() > 0)) return NAN;
  if (!mixture.has_counts()) return DensitySearch(mixture, body).run(low, high);
  return search_counts(mixture, body, std::max(std::floor(low), -1.0), std::floor(high));
}

}  // namespace mixden::detail
